"""The commands and words of mathematical notation, by what they do."""

import unicodedata


def _commands(names: str) -> frozenset[str]:
    return frozenset("\\" + name for name in names.split())


def _aliases(table: dict[str, str]) -> dict[str, str]:
    return {alias: meaning for meaning, aliases in table.items() for alias in aliases.split()}


GREEK = _commands(
    "alpha beta gamma delta epsilon varepsilon zeta eta theta vartheta iota kappa lambda mu nu xi pi varpi "
    "rho varrho sigma varsigma tau upsilon phi varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma "
    "Upsilon Phi Psi Omega ell hbar imath jmath emptyset"
)
_GREEK_LETTERS = {
    unicodedata.lookup(
        f"GREEK {'CAPITAL' if name[1].isupper() else 'SMALL'} LETTER {name[1:].upper().replace('MBD', 'MD')}"
    ): name
    for name in GREEK - _commands("ell hbar imath jmath emptyset")
    if not name.startswith(r"\var")
}
# Many spellings, one meaning.
SPELLINGS = _GREEK_LETTERS | _aliases(
    {
        r"\le": r"\leq \leqslant \leqq ≤ ⩽",
        r"\ge": r"\geq \geqslant \geqq ≥ ⩾",
        "<": r"\lt",
        ">": r"\gt",
        r"\ne": r"\neq ≠",
        r"\approx": r"\simeq \approxeq \cong \thickapprox ≈ ≃",
        r"\propto": r"\varpropto ∝",
        ":=": r"\coloneqq \coloneq \triangleq \doteq \defeq \eqdef ≔ ≜",
        "=:": r"\eqqcolon",
        r"\equiv": "≡",
        r"\sim": "∼",
        r"\in": "∈",
        r"\to": r"\rightarrow \longrightarrow \mapsto \longmapsto \downarrow \uparrow \searrow →",
        r"\gets": r"\leftarrow \longleftarrow ←",
        r"\implies": r"\Rightarrow \Longrightarrow \therefore ⇒ ⟹",
        r"\iff": r"\Leftrightarrow \Longleftrightarrow \leftrightarrow ⇔",
        r"\impliedby": r"\Leftarrow \Longleftarrow",
        r"\subset": r"\subseteq \supset \supseteq \subsetneq",
        r"\succeq": r"\succ \prec \preceq \succcurlyeq",
        r"\ll": r"\gg \lesssim \gtrsim",
        "-": "− – — ‐ ‑",
        r"\cdot": r"\cdotp \centerdot · ⋅ ∙",
        r"\times": "×",
        "*": r"\ast \star ∗",
        "/": r"\div \slash ÷",
        r"\dots": r"\ldots \cdots \dotsc \dotsb \dotsm \dotso \vdots \ddots \hdots … ⋯",
        "|": r"\vert \lvert \rvert",
        r"\mid": "∣",
        r"\|": r"\Vert \lVert \rVert \parallel ‖ ∥",
        r"\{": r"\lbrace",
        r"\}": r"\rbrace",
        "[": r"\lbrack",
        "]": r"\rbrack",
        r"\frac": r"\dfrac \tfrac \cfrac \nicefrac \sfrac",
        r"\binom": r"\dbinom \tbinom",
        r"\top": r"\intercal ⊤",
        r"\hat": r"\widehat",
        r"\tilde": r"\widetilde",
        r"\bar": r"\overline",
        r"\wedge": r"\land",
        r"\vee": r"\lor",
        r"\neg": r"\lnot",
        r"\odot": r"\circ ⊙",
        r"\quad": r"\qquad \hfill",
        "\\\\": r"\cr \newline",
        ":": r"\colon",
        "'": r"\prime \' ′ ’",
        r"\infty": "∞",
        r"\sum": "∑",
        r"\prod": "∏",
        r"\int": "∫",
        r"\partial": "∂",
        r"\nabla": r"\triangledown \bigtriangledown ∇",
        r"\pm": "±",
        r"\sqrt": "√",
        r"\epsilon": "ϵ",
        r"\langle": "⟨",
        r"\rangle": "⟩",
        r"\otimes": "⊗",
        r"\cap": "∩",
        r"\cup": "∪",
        r"\forall": "∀",
        r"\phi": "ϕ",
        r"\mu": "µ",
        r"\ell": "ℓ",
        r"\emptyset": r"\varnothing",
        r"\mathbb{R}": r"\R \Reals \reals \RR ℝ",
        r"\mathbb{E}": r"\E",
        "_": r"\_",
        # Customary abbreviations, for pages that use them without showing the definition.
        r"\nonumber": r"\non \nn \nonum",
        r"\mathbb": r"\bb \mbb",
        r"\mathcal": r"\mc \mcal",
        r"\mathbf": r"\bs \mb \mbf \bsym \vect \mat",
    }
)

THIN_SPACES = _commands(", ; : > thinspace enspace medspace thickspace") | {"\\ ", "~", "\\\n", "\\\t"}
IGNORED = _commands(
    "! displaystyle textstyle scriptstyle scriptscriptstyle limits nolimits nonumber notag small tiny large "
    "Large footnotesize normalsize scriptsize allowbreak nobreak hline qedhere qed square blacksquare pause "
    "relax xspace strut mathstrut protect displaybreak negthinspace / nonumberline checkmark"
)
SIZES = _commands(
    "left right middle big Big bigg Bigg bigl Bigl biggl Biggl bigr Bigr biggr Biggr bigm Bigm biggm Biggm"
)
DROPPED_WITH_ARGUMENT = _commands("label tag phantom hphantom vphantom vspace color mspace eqref ref cite")
TRANSPARENT = _commands("mathop mathrel mathbin mathord boxed ensuremath smash cancel bcancel lefteqn")
TRANSPARENT |= _commands("mathclap mathllap mathrlap underline shoveleft shoveright substack num alert")
BOLD = _commands("mathbf boldsymbol bm pmb bold vec mathbfit boldmath vb overrightarrow")
WORDS = _commands("text textrm textit textsf texttt textsc textnormal textup mbox hbox emph textbf intertext")
UPRIGHT = _commands("mathrm operatorname mathsf mathtt mathit")
ALPHABETS = _aliases(
    {r"\mathcal": r"\mathcal \mathscr \mathfrak", r"\mathbb": r"\mathbb \mathds \mathbbm \Bbb"}
)
SWITCHES = {rf"\{font}": rf"\math{font}" for font in ("bf", "rm", "cal", "sf", "it")}
ACCENTS = _commands("hat tilde bar check dot ddot breve mathring acute grave overleftarrow")

ALIGNMENTS = frozenset(
    "equation align aligned alignat alignedat flalign eqnarray split gather gathered multline multlined "
    "displaymath math subequations dmath IEEEeqnarray".split()
)
MATRICES = frozenset("matrix pmatrix bmatrix Bmatrix vmatrix smallmatrix psmallmatrix array".split())
CASES = frozenset("cases dcases rcases".split())

SET_SIGNS = _commands("cap cup bigcap bigcup setminus")
DEFINING = frozenset({":=", "=:", r"\equiv"})
ORDERINGS = frozenset({"<", ">", r"\le", r"\ge"})
# Signs that state a step, and signs that only say what kind of thing a symbol is.
STEP_SIGNS = DEFINING | ORDERINGS | {"="} | _commands("ne approx propto sim gets succeq ll")
RELATIONS = STEP_SIGNS | {r"\in", r"\notin", r"\to", r"\subset", r"\perp"}
OPERATORS = frozenset({"+", "-", r"\pm", r"\mp", r"\cdot", r"\times", "*", "/", r"\odot", r"\otimes"})
OPENERS = frozenset({"(", "[", "{", r"\{", r"\langle", r"\lfloor", r"\lceil"})
CLOSERS = frozenset({")", "]", "}", r"\}", r"\rangle", r"\rfloor", r"\rceil"})
# Words that stand between statements, and so name nothing.
CONNECTIVES = frozenset(
    "if for and or where with when otherwise else then so thus hence since as iff s.t. st is by in all any "
    "whenever because given i.e. e.g. therefore to of but that".split()
)

# Functions of the language. `\log x` needs no brackets, so these must be known to the parser.
FUNCTIONS = _aliases(
    {name: name for name in "ln log exp sin cos tan sinh cosh tanh cot sec arcsin arccos arctan det".split()}
    | {"erf": "erf", "erfc": "erfc", "erfinv": "erfinv", "diag": "diag Diag", "vec": "vec", "rank": "rank rk"}
    | {"tr": "tr Tr trace Trace", "sign": "sign sgn", "artanh": "artanh arctanh atanh", "abs": "abs"}
    | {"digamma": "digamma", "normal": "normalpdf", "dim": "dim"}
)
EXTREMES = _aliases({"max": "max sup", "min": "min inf", "argmax": "argmax", "argmin": "argmin"})
# Names that authors type as plain letters.
PLAIN_WORDS = frozenset(
    "log ln exp sin cos tan tanh max min arg argmax argmin det tr diag sign sgn erf lim const Var var Cov "
    "cov Corr Pr Bias MSE RSS TSS ESS SSE SSR SST MAE RMSE AIC BIC ELBO KL TP FP TN FN TPR FPR AUC CE NLL "
    "ReLU Beta Gamma Bin Dir Exp Ber Bern MLE MAP".split()
)
EXPECTATIONS = frozenset({r"\mathbb{E}", r"\mathrm{E}", "E", r"\mathbf{E}", r"\mathcal{E}"})
MOMENTS = _aliases(
    {
        "variance": r"\mathrm{Var} \mathrm{var} \mathbb{V} \mathrm{V} \mathrm{VAR} \mathbb{Var}",
        "covariance": r"\mathrm{Cov} \mathrm{cov} \mathbb{Cov} \mathrm{COV}",
    }
)
PROBABILITIES = _aliases(
    {"p": r"p P \mathrm{p} \mathrm{P} \mathrm{Pr} \mathbb{P} \mathrm{Prob} \mathbf{P}", "q": r"q \mathrm{q}"}
)
INDICATORS = frozenset({r"\mathbb{1}", r"\mathbb{I}", r"\mathbf{1}", "I", "1", r"\mathrm{I}", r"\mathbf{I}"})
CONSTANT_WORDS = frozenset(
    rf"\mathrm{{{w}}}" for w in "const const. constant constants cst Const cte".split()
)
FUNCTION_LETTERS = frozenset(
    r"f g h F G H L J \ell \phi \varphi \psi \Phi \sigma \mathcal{L} \mathcal{N}".split()
)
INDEX_LETTERS = frozenset("ijklmnt") | {r"\ell"}

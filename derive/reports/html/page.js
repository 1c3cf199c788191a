// The filter itself is CSS. This opens a step from its mark, and moves from one step to the next.
const cards = [...document.querySelectorAll(".card")];
let current = null;

function show(card) {
  current?.classList.remove("current");
  current = card;
  card.open = true;
  card.classList.add("asked", "current");
  card.querySelector("summary").focus({ preventScroll: true });
}

function toggle(mark) {
  const card = document.getElementById(`step-${mark.dataset.step}`);
  if (card === current && card.open) {
    card.open = false;
    card.classList.remove("asked", "current");
    current = null;
  } else {
    show(card);
    card.scrollIntoView({ block: "nearest" });
  }
}

function move(by) {
  const wanted = [...document.querySelectorAll("nav input:checked")].map((box) => box.name);
  const order = by > 0 ? cards : [...cards].reverse();
  const start = order.indexOf(current) + 1;
  const card = [...order.slice(start), ...order.slice(0, start)].find((candidate) =>
    wanted.some((verdict) => candidate.classList.contains(verdict)),
  );
  if (!card) return;
  show(card);
  card.querySelector("summary").scrollIntoView({ block: "center" });
}

document.addEventListener("click", ({ target }) => {
  // The sign under a mark is as good a target as the mark.
  const mark = target.closest(".mark") ?? target.closest("mover")?.querySelector(":scope > .mark");
  if (mark) toggle(mark);
  if (target.id === "next") move(1);
  if (target.id === "previous") move(-1);
});

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "n") move(1);
  if (event.key === "p") move(-1);
  if (["Enter", " "].includes(event.key) && event.target.matches(".mark")) {
    event.preventDefault();
    toggle(event.target);
  }
});

document.querySelector("nav").addEventListener("change", () => {
  for (const card of cards) card.classList.remove("asked");
});

"""The tree that every formula becomes, and what can be done to it without knowing its meaning."""

// Choosing a claim or a finding lights up the lines of the diff that it rests on.
const wide = matchMedia("(min-width: 900px)");

function light(card, scroll) {
  document.querySelectorAll(".lit").forEach((line) => line.classList.remove("lit"));
  const links = card ? [...card.querySelectorAll('a[href^="#"]')] : [];
  const lines = links.map((link) => document.getElementById(link.hash.slice(1)));
  for (const line of lines) {
    line.classList.add("lit");
    line.closest("details").open = true;
  }
  if (scroll && lines.length) lines[0].scrollIntoView({ block: "nearest" });
}

for (const card of document.querySelectorAll("details.card")) {
  card.addEventListener("toggle", () => {
    const chosen = card.open ? card : document.querySelector("details.card[open]");
    light(chosen, card.open && wide.matches);
  });
}

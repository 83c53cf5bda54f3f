// Light the evidence of the line that is pointed at or tabbed to. It stays lit, so that one can move over to read it.
function light(event) {
  const line = event.target.closest(".line");
  if (!line || line.classList.contains("lit")) return;
  const panel = line.closest(".panel");
  const cited = JSON.parse(line.dataset.cites);
  const evidence = [...panel.querySelectorAll(".evidence")].filter((piece) => cited.includes(piece.dataset.id));
  for (const element of panel.querySelectorAll(".lit")) element.classList.remove("lit");
  for (const element of [line, ...evidence]) element.classList.add("lit");
  if (evidence.length) {
    const notes = panel.querySelector(".notes");
    notes.scrollTop = evidence[0].offsetTop - notes.clientHeight / 4;
  }
}
document.addEventListener("mouseover", light);
document.addEventListener("focusin", light);

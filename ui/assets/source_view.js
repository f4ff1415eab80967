// Source arrives as tokens and is inserted as text, so nothing in it can act as markup.
export default function ({ parentElement, data }) {
  const box = parentElement.querySelector(".source");
  if (box.dataset.signature === data.signature) return;
  box.dataset.signature = data.signature;
  box.style.setProperty("--digits", `${String(data.first + data.lines.length).length}ch`);

  const lines = data.lines.map((tokens, index) => {
    const number = data.first + index;
    const line = document.createElement("div");
    line.className = "line";
    line.dataset.number = number;
    line.classList.toggle("hit", data.hit[0] <= number && number <= data.hit[1]);
    line.classList.toggle("key", data.key[0] <= number && number <= data.key[1]);
    for (const [style, text] of tokens) {
      const token = line.appendChild(document.createElement("span"));
      token.className = style;
      token.textContent = text;
    }
    return line;
  });
  box.querySelector(".lines").replaceChildren(...lines);

  const target = box.querySelector(".key") ?? box.querySelector(".hit");
  const scroll = () => box.scrollTo(0, target ? target.offsetTop - box.clientHeight / 3 : 0);
  scroll();
  requestAnimationFrame(scroll);
}

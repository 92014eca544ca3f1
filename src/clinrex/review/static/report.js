// Each search box hides the rows of its section that lack one of the words typed.
const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

for (const box of document.querySelectorAll(".search input")) {
  const section = box.closest("section");
  const rows = [...section.querySelectorAll(".findable")].map((row) => [row, plain(row.textContent)]);
  box.addEventListener("input", () => {
    const words = plain(box.value).match(/\S+/g) ?? [];
    for (const [row, text] of rows) row.hidden = !words.every((word) => text.includes(word));
    for (const heading of section.querySelectorAll(".group")) heading.hidden = words.length > 0;
    const shown = rows.filter(([row]) => !row.hidden).length;
    section.querySelector("output").value = words.length ? `${shown} of ${rows.length}` : "";
  });
}

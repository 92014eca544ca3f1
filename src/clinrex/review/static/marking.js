// A text on the page, and the spans marked in it. A mark is {first, last, label}, counted in tokens.
// Offsets are code points, as in Python, so the text is cut as an array and never as a string.

export function element(tag, className = "", ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

export const colourOf = (label, labels) => `c${labels.indexOf(label) % 6}`;

export class Marking {
  constructor(box, { text, tokens, hits }, labels) {
    Object.assign(this, { box, tokens, hits, labels, characters: Array.from(text), marks: [], cursor: null });
    // A token and the white space after it are a piece each.
    const edges = [...tokens.flat(), this.characters.length];
    const inKeyword = new Uint8Array(this.characters.length);
    for (const hit of hits) inKeyword.fill(1, ...hit);
    this.pieces = edges.slice(1).map((end, at) => {
      const piece = element("span", "", this.characters.slice(edges[at], end).join(""));
      const keyword = inKeyword[edges[at]];
      // Browsers do not break a line at a lone carriage return.
      piece.dataset.kind = keyword ? "keyword" : /^[^\n\r]*\r[^\n]*$/.test(piece.textContent) ? "break" : "";
      return piece;
    });
    box.replaceChildren(this.characters.slice(0, edges[0]).join(""));
    for (const piece of this.pieces) if (piece.textContent) box.append(piece);
    this.paint([]);
  }

  paint(marks = this.marks) {
    this.marks = marks;
    for (const piece of this.pieces) piece.className = piece.dataset.kind;
    const covered = (first, last) => this.pieces.slice(2 * first, 2 * last + 1);
    for (const { first, last, label } of marks) {
      for (const piece of covered(first, last)) piece.classList.add("value", colourOf(label, this.labels));
      this.pieces[2 * first].classList.add("first");
      this.pieces[2 * last].classList.add("last");
      this.pieces[2 * last].dataset.label = label;
    }
    if (this.cursor) for (const piece of covered(...this.underCursor())) piece.classList.add("cursor");
  }

  // The first and last tokens that a stretch of text touches, if any.
  touched(start, end) {
    const first = this.tokens.findIndex((token) => token[1] > start);
    const last = this.tokens.findLastIndex((token) => token[0] < end);
    return first >= 0 && first <= last ? [first, last] : null;
  }

  fill(spans) {
    this.paint(spans.map(([start, end, label]) => {
      const [first, last] = this.touched(start, end);
      return { first, last, label };
    }));
    this.box.querySelector(".value, .keyword")?.scrollIntoView({ block: "nearest" });
  }

  spans() {
    return this.marks.map(({ first, last, label }) => [this.tokens[first][0], this.tokens[last][1], label]);
  }

  textOf(start, end) {
    return this.characters.slice(start, end).join("");
  }

  // A new mark replaces those that it overlaps.
  mark(first, last, label) {
    const others = this.marks.filter((mark) => mark.last < first || mark.first > last);
    this.paint([...others, { first, last, label }].sort((a, b) => a.first - b.first));
  }

  toggle(at, label) {
    const others = this.marks.filter((mark) => mark.last < at || mark.first > at);
    if (others.length < this.marks.length) this.paint(others);
    else this.mark(at, at, label);
  }

  // Marks what was dragged over, or toggles the token that was clicked.
  markWithMouse(target, label) {
    const selection = getSelection();
    const clicked = this.pieces.indexOf(target);
    this.cursor = null;
    if (!selection.isCollapsed) {
      const range = selection.getRangeAt(0);
      const run = this.touched(
        this.offsetOf(range.startContainer, range.startOffset),
        this.offsetOf(range.endContainer, range.endOffset),
      );
      if (run) this.mark(...run, label);
      selection.removeAllRanges();
    } else if (clicked % 2 === 0) this.toggle(clicked / 2, label);
  }

  offsetOf(node, offset) {
    const before = new Range();
    before.setStart(this.box, 0);
    before.setEnd(node, offset);
    return Array.from(before.toString()).length;
  }

  markWithCursor(label) {
    if (!this.cursor) return;
    const [first, last] = this.underCursor();
    this.cursor.anchor = this.cursor.head;
    if (first === last) this.toggle(first, label);
    else this.mark(first, last, label);
  }

  underCursor() {
    return [this.cursor.anchor, this.cursor.head].sort((a, b) => a - b);
  }

  // The cursor appears on the first mark, or else at the keyword.
  move(step, { extend, toNumber }) {
    const origin = this.cursor?.head ?? this.marks[0]?.first ?? this.touched(...(this.hits[0] ?? []))?.[0] ?? 0;
    let head = this.cursor || extend || (toNumber && !this.marks.length) ? origin + step : origin;
    while (toNumber && this.tokens[head] && !/^\p{Nd}/u.test(this.textOf(...this.tokens[head]))) head += step;
    if (!this.tokens[head]) head = origin;
    this.cursor = { head, anchor: extend ? (this.cursor?.anchor ?? origin) : head };
    this.paint();
    this.pieces[2 * head].scrollIntoView({ block: "nearest" });
  }
}

// Shows the text of a speech, with the word that is being heard marked.

import { element, page } from "./page.js";

export class Words {
  #words = [];
  #marked;

  constructor(text = "") {
    // A span counts code points. A string's own indexes count an emoji twice.
    this.characters = [...text];
    page.spoken.hidden = true;
  }

  add(words) {
    this.#words.push(...words);
    if (page.spoken.hidden) page.spoken.textContent = this.characters.join("");
    page.spoken.hidden = false;
  }

  /** `seconds` is how much has been heard. With null, no word is marked. */
  mark(seconds) {
    const word = seconds === null ? undefined : this.#words.findLast(({ start }) => start <= seconds);
    if (word === this.#marked) return;
    this.#marked = word;
    const part = (...span) => this.characters.slice(...span).join("");
    if (!word) return page.spoken.replaceChildren(part(0));
    const [from, to] = word.span;
    const mark = element("mark", {}, part(from, to));
    page.spoken.replaceChildren(part(0, from), mark, element("span", {}, part(to)));
    page.spoken.scrollTop = mark.offsetTop - page.spoken.clientHeight / 2;
  }
}

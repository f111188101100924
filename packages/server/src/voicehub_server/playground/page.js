// The page's elements, and the status that every part of it shows.

/** Each element that has an id, by that id. */
export const page = Object.fromEntries([...document.querySelectorAll("[id]")].map((e) => [e.id, e]));

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Shows an error's message in `place`, and its `details`. No error hides it. */
export function showError(place, error) {
  const shown = element("div", {}, error?.message ?? "", error?.details ? element("p", {}, error.details) : "");
  // A retry that fails in the same way must not be announced again.
  if (shown.textContent !== place.textContent) place.replaceChildren(shown);
  place.hidden = !error;
}

export function showStatus(state, words, error) {
  page.status.dataset.state = state;
  page.status.textContent = words;
  showError(page.error, error);
}

export function showFailure(words, error) {
  if (error.code === "invalid_api_key") page.unlock.hidden = false;
  showStatus("failed", words, error);
}

// What is typed but not yet saved. It outlasts a reload, a login and a visit to another page of the tab.

const keptIn = (storage) => (key) => ({
  read: () => JSON.parse(storage.getItem(key)),
  write: (content) => storage.setItem(key, JSON.stringify(content)),
  forget: () => storage.removeItem(key),
});

export const draft = keptIn(sessionStorage);

/** Like a draft, but for all tabs of this browser, and after they close. */
export const keptInBrowser = keptIn(localStorage);

/** Keep a form's fields in a draft, and fill them from it. */
export function withDraft(kept, form) {
  const controls = [...form.querySelectorAll("input[name]")];
  const typed = kept.read() ?? {};
  for (const control of controls.filter(({ name }) => name in typed)) {
    control.value = typed[control.name];
    control.dispatchEvent(new Event("input"));
  }
  form.addEventListener("input", () => kept.write(Object.fromEntries(controls.map(({ name, value }) => [name, value]))));
  return form;
}

// What is typed but not yet saved. It outlasts a reload, a login and a visit to another page of the tab.

export const draft = (key) => ({
  read: () => JSON.parse(sessionStorage.getItem(key)),
  write: (content) => sessionStorage.setItem(key, JSON.stringify(content)),
  forget: () => sessionStorage.removeItem(key),
});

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

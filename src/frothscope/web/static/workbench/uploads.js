// Copying files into the folder, by a button or by dropping them anywhere.
import { ApiError, request, url } from "../shared/api.js";
import { fill, h } from "../shared/dom.js";
import { button } from "../shared/forms.js";
import { row } from "../shared/parts.js";
import { failure, reload } from "../shared/shell.js";
import { recall, remember } from "./choices.js";
import { askingToReplace, listFolder } from "./folder.js";

const box = h("section.panel", { id: "uploads", hidden: true });

export const limitText = (folder) => `${folder.max_upload_bytes / 1e9} GB`;

async function upload(file, folder) {
  if (file.size > folder.max_upload_bytes) {
    throw new ApiError(`${file.name} is over ${limitText(folder)}. Copy it into the folder instead.`, 413);
  }
  const address = (replace) => url(`uploads/${encodeURIComponent(file.name)}`, { replace });
  await askingToReplace((replace) => {
    // Asked before sending, since a browser may not hear a refusal in the middle of a large file.
    if (!replace && Object.values(folder).flat().includes(file.name)) {
      throw new ApiError(`${file.name} is already in the folder.`, 409);
    }
    return request("PUT", address(replace), file);
  });
  const now = await listFolder();
  if (now.recordings.includes(file.name)) remember("recording", file.name);
  // A new sheet is offered as the labels, on their page or if none are chosen yet.
  if (now.sheets.includes(file.name) && (!recall("pairing")?.target || (location.hash === "#labels" && !folder.sheets.includes(file.name)))) {
    remember("pairing", { labels: { name: file.name } });
  }
}

async function uploadAll(files) {
  const faults = [];
  box.hidden = false;
  for (const [done, file] of files.entries()) {
    fill(box, faults, h("p", { role: "status" }, `Copying ${file.name} (${done + 1} of ${files.length})`), h("progress"));
    try {
      await upload(file, await listFolder());
    } catch (error) {
      faults.push(failure(error));
    }
  }
  fill(box, faults, row(button("Close", () => (box.hidden = true))));
  box.hidden = !faults.length;
  await reload();
}

export function addButton(text) {
  const chooser = h("input", { type: "file", multiple: true, hidden: true, onchange: () => uploadAll([...chooser.files]) });
  return h("span", null, chooser, button(text, () => chooser.click()));
}

export function acceptDrops() {
  const { body } = document;
  body.append(box);
  const during = (isOver) => (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    body.classList.toggle("dropping", isOver);
    if (event.type === "drop") uploadAll([...event.dataTransfer.files]);
  };
  addEventListener("dragover", during(true));
  addEventListener("dragleave", during(false));
  addEventListener("drop", during(false));
}

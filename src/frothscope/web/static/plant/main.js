// The control room: login, the header, and the pages.
import { get, post, repeat, request, url } from "../shared/api.js";
import { fill, h } from "../shared/dom.js";
import { button, field, form, input, submit } from "../shared/forms.js";
import { notice } from "../shared/parts.js";
import { clock } from "../shared/quantities.js";
import { route, showOffline } from "../shared/shell.js";
import { alarmLine, showAlarms } from "./alarms.js";
import { showCameraView } from "./camera-view.js";
import { cellPage } from "./cell-page.js";
import { showEntries } from "./entries.js";
import { showLive } from "./live.js";
import { showModels } from "./models.js";
import { showOverview } from "./overview.js";
import { showShift } from "./shift.js";
import { connect, follow, state } from "./state.js";
import { showSystem } from "./system.js";

function showLogin() {
  fill(document.querySelector("main"), h("section.panel.login", null,
    h("h1", null, "Log in"),
    form(async (login) => start(await post("session", login)),
      field("Name", input("name", { required: true, autocomplete: "username", autocapitalize: "none" })),
      field("Password", input("password", { required: true, type: "password", autocomplete: "current-password" })),
      submit("Log in"))));
  document.querySelector("input").focus();
}

async function logOut(outcome) {
  try {
    await request("DELETE", url("session"));
    sessionStorage.clear();
    location.reload();
  } catch (error) {
    fill(outcome, notice(`You are still logged in. ${error.message} Log out again before you leave.`, "bad"));
  }
}

// A click may change the page, and then a double click's second half would press whatever came in its place.
function ignoreStrayClicks() {
  const controlAt = ({ target }) => target.closest("button, a, summary, label");
  let pressed = null;
  document.addEventListener("click", (event) => {
    if (event.detail < 2) pressed = controlAt(event);
    else if (controlAt(event) !== pressed) {
      event.preventDefault();
      event.stopPropagation();
    }
  }, { capture: true });
}

async function start({ name, role }) {
  await connect(role);
  const time = h("span");
  const stillIn = h("div");
  follow(() => fill(time, `Updated ${clock(state.heardAt)}`));
  fill(document.querySelector("#aside"), time, name && [h("span", null, `${name} (${role})`), button("Log out", () => logOut(stillIn))]);
  document.querySelector(".top").append(stillIn, alarmLine());
  await route({
    cells: { title: "Cells", show: showOverview },
    cell: cellPage("cell", showLive),
    assays: cellPage("assays", showEntries),
    view: cellPage("view", showCameraView),
    models: cellPage("models", showModels),
    alarms: { title: "Alarms", show: showAlarms },
    shift: { title: "Shift report", show: showShift },
    system: { title: "System", show: showSystem },
  });
}

ignoreStrayClicks();
const reached = new AbortController();
repeat(async () => {
  const visitor = await get("session").catch(() => null);
  showOffline(visitor ? null : "✕ No connection to the server. Trying again.");
  if (!visitor) return;
  reached.abort();
  await (visitor.role ? start(visitor) : showLogin());
}, 1000, reached.signal);

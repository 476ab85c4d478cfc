// Page: the monitor's own health, and its HTTP interface.
import { get, repeat } from "../shared/api.js";
import { fill, h } from "../shared/dom.js";
import { badge, heading, link, notice, panel, row, table } from "../shared/parts.js";
import { digits, duration } from "../shared/quantities.js";
import { failure } from "../shared/shell.js";

const OUTPUTS = { opcua: "OPC UA", mqtt: "MQTT", modbus: "Modbus" };

const fact = (label, value) => h("div", null, h("dt", null, label), h("dd", null, value));

function healthPanels({ problems, uptime_s, store_bytes, unsaved_readings, lost_readings, outputs, inputs, cameras }) {
  return [
    panel("Monitor", problems.map((problem) => notice(problem, "bad")),
      h("dl.figures", null,
        fact("Running for", duration(uptime_s)), fact("History", `${digits(store_bytes / 1e6)} MB`),
        fact("Unsaved readings", unsaved_readings), fact("Lost readings", lost_readings),
        Object.entries({ ...outputs, ...inputs }).map(([name, isUp]) => fact(OUTPUTS[name] ?? name, isUp ? "up" : badge("bad", "down"))))),
    panel("Cameras, since the start", table(
      ["Camera", "Status", "Last reading", "Readings", "Dropped clips", "Failed clips", "Reconnections"],
      Object.entries(cameras).map(([name, { status, age_s, readings, dropped, failed, reconnections }]) =>
        [name, badge(status), age_s === null ? "none" : `${duration(age_s)} ago`, readings, dropped, failed, reconnections]),
      { isNumber: (column) => column > 1 })),
  ];
}

export async function showSystem({ signal }) {
  const health = h("div.stack");
  const { paths } = await get("openapi.json");
  const routes = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, { description }]) => [method.toUpperCase(), h("code", null, path), description.replaceAll("`", "")]));
  repeat(async () => fill(health, await get("health", {}, AbortSignal.timeout(5000)).then(healthPanels, failure)), 3000, signal);
  return [
    heading("System"), health,
    panel(null, row(h("h2.grow", null, "HTTP interface"), link("OpenAPI schema", "/api/openapi.json")), table(["Method", "Path", "Purpose"], routes)),
  ];
}

// The frame around the pages: navigation by the address's hash, and the lost-connection banner.
import { ApiError } from "./api.js";
import { fill, h } from "./dom.js";
import { notice } from "./parts.js";

let leaving = new AbortController();
let pages = {};
let wasCutOff = false;

/**
 * Show pages by name. Each has a `title`, an async `show({ argument, signal })` that returns its
 * elements, and, unless it has its own link, the name of the `parent` page.
 */
export function route(named) {
  pages = named;
  const links = Object.entries(pages).filter(([, page]) => !page.parent);
  fill(document.querySelector("nav"), links.map(([name, page]) => h("a", { href: `#${name}` }, page.title)));
  window.onhashchange = async () => {
    await reload();
    document.querySelector("main").focus({ preventScroll: true });
    scrollTo(0, 0);
  };
  return reload();
}

/** Build the present page afresh. */
export async function reload() {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const [asked, argument = ""] = location.hash.slice(1).split("/");
  const name = Object.hasOwn(pages, asked) ? asked : Object.keys(pages)[0];
  const page = pages[name];
  document.title = `${page.title} · frothscope`;
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#${page.parent ?? name}` ? "page" : null;
  }
  let content;
  wasCutOff = false;
  try {
    content = await page.show({ argument: decodeURIComponent(argument), signal });
  } catch (error) {
    content = failure(error);
    wasCutOff = error.status === 0 && !signal.aborted;
  }
  if (!signal.aborted) fill(document.querySelector("main"), content);
}

export const pageLink = (name, argument) => `#${name}/${encodeURIComponent(argument)}`;

export function failure(error) {
  if (!(error instanceof ApiError)) reportError(error);
  return notice(error.message, "bad");
}

/** Show why the page is cut off from the server; null clears it. */
export function showOffline(text) {
  const banner = document.querySelector("#offline");
  banner.hidden = !text;
  if (!text && wasCutOff) reload();
  if (banner.textContent !== (text ?? "")) fill(banner, text);
}

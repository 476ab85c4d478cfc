// Talking to the server.

export class ApiError extends Error {
  /** `status` is 0 if the server could not be reached. `parameters` name the fields at fault. */
  constructor(message, status, parameters = []) {
    super(message);
    this.status = status;
    this.parameters = parameters;
  }
}

/** A key is left out for null, and repeated for an array. */
export function url(path, query = {}) {
  const given = Object.entries(query).flatMap(([key, values]) => [values ?? []].flat().map((value) => [key, value]));
  return `/api/${path}${given.length ? `?${new URLSearchParams(given)}` : ""}`;
}

/** Return the answer's JSON. A `body` that is a file goes as it is. */
export async function request(method, address, body, signal) {
  const isJson = body !== undefined && !(body instanceof Blob);
  let response, text;
  try {
    response = await fetch(address, {
      method,
      signal,
      headers: isJson ? { "Content-Type": "application/json" } : {},
      body: isJson ? JSON.stringify(body) : body,
    });
    text = await response.text();
  } catch {
    throw new ApiError("The server cannot be reached.", 0);
  }
  const answer = response.headers.get("Content-Type") === "application/json" ? JSON.parse(text) : null;
  if (response.ok) return answer;
  const message = answer?.detail ?? `The server failed (${response.status}). Its log says why.`;
  throw new ApiError(message, response.status, answer?.parameters);
}

export const get = (path, query, signal) => request("GET", url(path, query), undefined, signal);
export const post = (path, body) => request("POST", url(path), body);
export const put = (path, body) => request("PUT", url(path), body);

/** Run `step` now, and again `pauseMs` after each run, until `signal` aborts. */
export async function repeat(step, pauseMs, signal) {
  while (!signal?.aborted) {
    try {
      await step();
    } catch (error) {
      if (!(error instanceof ApiError)) reportError(error);
    }
    await new Promise((resolve) => setTimeout(resolve, pauseMs));
  }
}

/**
 * Wrap `work` so that runs never overlap, and calls made meanwhile become one more run.
 * `work` gets a function that tells whether its result is already out of date.
 */
export function newestOnly(work) {
  let isRunning = false;
  let isWanted = false;
  return async () => {
    isWanted = true;
    if (isRunning) return;
    isRunning = true;
    try {
      while (isWanted) {
        isWanted = false;
        await work(() => isWanted);
      }
    } finally {
      isRunning = false;
    }
  };
}

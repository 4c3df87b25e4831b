// Paths of the API and addresses of the page's views, which follow the `#`.

/**
 * A template tag that encodes each name: path`v1/plans/${name}/code`.
 * @param {TemplateStringsArray} parts @param {...string} names
 */
export function path(parts, ...names) {
  return String.raw(parts, ...names.map(encodeURIComponent));
}

/** Leaves out empty parameters, which the API refuses. @param {string} base @param {Query} [query] */
export function withQuery(base, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== '');
  const text = given.map(([name, value]) => `${name}=${encodeURIComponent(String(value))}`).join('&');
  return text ? `${base}?${text}` : base;
}

export const addressOf = {
  /** @param {string} name */
  job: (name) => path`#/jobs/${name}`,
  /** @param {string} id @param {string} [finding] */
  run: (id, finding) => withQuery(path`#/runs/${id}`, { finding }),
  /** @param {string} id @param {string} [baseline] */
  comparison: (id, baseline) => withQuery(path`#/runs/${id}/compare`, { baseline }),
  /** @param {string} name @param {number} [version] */
  table: (name, version) => withQuery(path`#/hot-keys/${name}`, { version }),
  /** @param {string} name @param {number} [version] */
  plan: (name, version) => withQuery(path`#/plans/${name}`, { version }),
};

export function currentAddress() {
  const [, route, query] = /^#?\/?([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  return { route, query: new URLSearchParams(query) };
}

/** Writes a view's state into its address, for sharing, without drawing it again. @param {Query} changes */
export function remember(changes) {
  const { route, query } = currentAddress();
  history.replaceState(history.state, '', withQuery(`#/${route}`, { ...Object.fromEntries(query), ...changes }));
}

/** Shows a view, afresh if it is the current one. @param {string} [address] */
export function go(address = location.hash) {
  if (address === location.hash) dispatchEvent(new HashChangeEvent('hashchange'));
  else location.hash = address;
}

/** Draws the current view again from what the service now has, where the user stands. */
export function redraw() {
  dispatchEvent(new Event('redraw'));
}

/** What a part of the view noted for this entry of the browser's history, for Back to find. @param {string} key */
export const placeOf = (key) => history.state?.[key];

/** @param {string} key @param {unknown} place */
export function notePlace(key, place) {
  history.replaceState({ ...history.state, [key]: place }, '');
}

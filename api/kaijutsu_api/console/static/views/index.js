// Every view. `views/NAME.js` exports `mount(root, { id, options, signal })`; the signal aborts when it is left.
// The other views are read only once the first one's `mount` has ended.
// `g` and then its `key` goes to it, and it has a tab unless it says not. The first is home.

export const VIEWS = [
  { name: "well", key: "w" },
  { name: "forest", key: "f" },
  { name: "search", key: "s" },
  { name: "ledger", key: "l" },
  { name: "loops", key: "o" },
  { name: "usage", key: "u" },
  { name: "casts", key: "c" },
  { name: "tracker", key: "t" },
  { name: "patch", key: "p" },
  { name: "ask" },
  { name: "context" },
  { name: "review", key: "v", hasTab: false },
  { name: "landscape", key: "m", hasTab: false },
  { name: "attempts", key: "a", hasTab: false },
  { name: "artefacts", key: "e", hasTab: false },
  { name: "schedules", key: "h", hasTab: false },
  { name: "rules", key: "r", hasTab: false },
];

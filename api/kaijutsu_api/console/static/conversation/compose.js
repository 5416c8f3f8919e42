// Where a person writes.

import { kj, post } from "../kernel/api.js";
import { Draft } from "../kernel/draft.js";
import { isLive, kernel, watch } from "../kernel/state.js";
import { h, patch } from "../page/dom.js";
import { notify } from "../page/notices.js";
import { oneAtATime } from "../page/pace.js";

export function composer(contextId, { onsend, interrupt, signal }) {
  let attached = [];
  let isSending = false;
  const draft = new Draft(contextId, (theirs) =>
    notify("This draft replaces one from another of your seats.", {
      offer: ["Keep both", () => write(`${theirs}\n\n${box.value}`)],
      stays: true,
    }),
  );
  const box = h(
    "textarea",
    { rows: 1, "aria-label": "Message", oninput: () => write(box.value), onkeydown, onpaste },
    draft.text,
  );
  const picker = h("input", { type: "file", multiple: true, hidden: true, onchange: () => attach(picker.files) });
  const [chips, buttons] = [h(".attached.buttons"), h(".buttons")];
  const node = h(".compose", chips, box, buttons, picker);

  // While the kernel is away the text waits in this browser, and is saved on its return.
  const sync = oneAtATime(() => draft.sync().then(showText, (error) => error.isPassing || Promise.reject(error)), 600);
  const showText = () => box.value !== draft.text && (box.value = draft.text);

  function write(text) {
    draft.text = text;
    showText();
    sync();
  }

  async function send(drive) {
    if (isSending || !box.value.trim()) return;
    isSending = true;
    const sent = attached;
    try {
      await draft.send(
        drive,
        sent.map(({ hash }) => hash),
        expand,
      );
    } finally {
      isSending = false;
    }
    showText();
    showAttached(attached.filter((file) => !sent.includes(file)));
    onsend();
  }

  async function expand(text) {
    const { prompt, caveats } = await kj("command", "expand", `--context=${contextId}`, "--", text);
    for (const caveat of caveats) notify(caveat);
    return prompt;
  }

  function onkeydown(event) {
    if (event.key === "Escape") node.closest(".view").querySelector(".scroller").focus();
    // A touch keyboard has no Shift+Enter, so there Enter is a new line.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || matchMedia("(pointer: coarse)").matches) return;
    event.preventDefault();
    send(!event.altKey);
  }

  function onpaste(event) {
    if (event.clipboardData.files.length && !event.clipboardData.getData("text")) attach(event.clipboardData.files);
  }

  async function attach(files) {
    for (const file of [...files]) {
      const path = `/v1/objects?${new URLSearchParams({ name: file.name })}`;
      const { hash } = await post(path, file, { "content-type": file.type || "application/octet-stream" });
      showAttached([...attached, { name: file.name, hash }]);
    }
    picker.value = "";
  }

  function showAttached(files) {
    attached = files;
    const chip = (file) =>
      h(
        "button.key.small",
        { key: file, onclick: () => showAttached(attached.filter((other) => other !== file)) },
        file.name,
        " ×",
      );
    patch(chips, attached.map(chip));
  }

  function show(context, isWritable) {
    node.hidden = !isWritable;
    box.placeholder = isLive(context) ? "Join the turn…" : `Write to ${context.performer}…`;
    patch(
      buttons,
      h("button.plain", { onclick: () => picker.click(), "aria-label": "Attach a file", title: "Attach a file" }, "+"),
      isLive(context) && h("button.key.stop", { key: "stop", onclick: interrupt }, "Stop"),
      h(
        "button.key.say",
        { key: "say", onclick: () => send(false), title: "Write without starting a turn (Alt+Enter)" },
        "Say",
      ),
      h("button.key.primary", { key: "send", onclick: () => send(true), title: "Prompt the model (Enter)" }, "Send"),
    );
  }

  let link;
  watch(() => {
    if (kernel.link === "live" && link !== "live") sync();
    link = kernel.link;
  }, signal);
  addEventListener("focus", sync, { signal });
  return { node, show, focus: () => box.focus(), hasText: () => Boolean(box.value.trim()) };
}

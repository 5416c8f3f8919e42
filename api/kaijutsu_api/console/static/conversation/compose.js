// Where a person writes.

import { kj } from "../kernel/api.js";
import { Draft } from "../kernel/draft.js";
import { isLive, kernel, watch } from "../kernel/state.js";
import { h, patch } from "../page/dom.js";
import { dismissFailures, notify } from "../page/notices.js";
import { oneAtATime } from "../page/pace.js";
import { Dictation } from "../speech/dictation.js";
import { Attachments } from "./attachments.js";
import { builtinIn, SlashMenu } from "./slash.js";

/** `scene` gives what the console's own commands act on. */
export function composer(contextId, { onsend, interrupt, scene, signal }) {
  let isSending = false;
  // The newest version of the context that has been seen.
  let version = 0;
  // The last block that this person wrote, from any seat.
  let lastSaid;
  const draft = new Draft(contextId, {
    onrival: (theirs) =>
      notify("This draft replaces one from another of your seats.", {
        offer: ["Keep both", () => write(`${theirs}\n\n${box.value}`)],
        stays: true,
      }),
    onarrived() {
      dismissFailures();
      notify("Your message did arrive.", { hint: draft.text && "What you have written since is not sent yet." });
      showDraft();
    },
  });
  const attachments = new Attachments(draft);
  const box = h(
    "textarea",
    { rows: 1, "aria-label": "Message", oninput: () => write(box.value), onkeydown, onpaste },
    draft.text,
  );
  const picker = h("input", { type: "file", multiple: true, hidden: true, onchange: pick });
  const buttons = h(".buttons");
  const menu = new SlashMenu(contextId, box, { write, send: () => send(true) });
  // While the kernel is away the text waits in this browser, and is saved on its return.
  const refresh = () => draft.sync().then(showDraft, unlessPassing);
  const sync = oneAtATime(refresh, 600);
  const dictation = new Dictation(contextId, box, { refresh, write }, signal);
  const node = h(".compose", menu.node, dictation.strip, attachments.node, box, dictation.button, buttons, picker);

  function showDraft() {
    if (box.value !== draft.text) box.value = draft.text;
    attachments.show();
    menu.show();
  }

  function write(text) {
    draft.text = text;
    showDraft();
    sync();
  }

  async function send(drive) {
    if (isSending || dictation.holdsSend() || !(box.value.trim() || draft.attachments.length)) return;
    node.ariaBusy = isSending = true;
    try {
      await attachments.finish();
      const typed = draft.text;
      const names = draft.attachments.map(({ name }) => name).join(", ");
      // A turn needs a prompt, so files that come with no words are announced.
      const words = typed.trim() ? typed : names && `Attached: ${names}`;
      const content = drive && typed.startsWith("/") ? await expand(typed) : words;
      if (content) await draft.send({ typed, content, drive, after: version });
      else if (typed && draft.text === typed) return write("");
    } finally {
      node.ariaBusy = isSending = false;
    }
    showDraft();
    onsend();
  }

  /** The prompt that a command stands for. One of the console's own is carried out, and may stand for none. */
  async function expand(text) {
    const builtin = builtinIn(text);
    if (builtin) return (await builtin(scene()))?.prompt;
    const { prompt, caveats } = await kj("command", "expand", `--context=${contextId}`, "--", text);
    for (const caveat of caveats) notify(caveat);
    return prompt;
  }

  function append(text) {
    write([draft.text.trimEnd(), text].filter(Boolean).join("\n\n"));
    // On a phone the keyboard would cover the lines that are being commented on.
    if (!matchMedia("(pointer: coarse)").matches) box.focus();
    box.scrollTop = box.scrollHeight;
  }

  function onkeydown(event) {
    if (menu.takes(event)) return;
    if (event.key === "Escape") node.closest(".view").querySelector(".scroller").focus();
    // A touch keyboard has no Shift+Enter, so there Enter is a new line.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || matchMedia("(pointer: coarse)").matches) return;
    event.preventDefault();
    send(!event.altKey);
  }

  function onpaste(event) {
    if (event.clipboardData.files.length && !event.clipboardData.getData("text"))
      attachments.add(event.clipboardData.files);
  }

  function pick() {
    attachments.add([...picker.files]);
    // Or else picking the same file again would be no change.
    picker.value = "";
  }

  function show(context, isWritable, follower) {
    version = Math.max(context.version, follower.version);
    draft.hear(follower.blocks).catch(unlessPassing);
    const said = follower.blocks.findLast(({ author }) => author === kernel.me.name)?.id;
    // Another seat may have sent the draft that is shown here.
    if (said !== lastSaid && box.value && !isSending) sync();
    lastSaid = said;
    node.hidden = !isWritable;
    dictation.show(isWritable);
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

  attachments.show();
  let link;
  watch(() => {
    if (kernel.link === "live" && link !== "live") sync();
    link = kernel.link;
  }, signal);
  addEventListener("focus", sync, { signal });
  return { node, show, append, focus: () => box.focus(), hasText: () => Boolean(box.value.trim()) };
}

const unlessPassing = (error) => error.isPassing || Promise.reject(error);

// One context as a conversation: live, or wound back to a version.

import { changedLine, Changes } from "../conversation/changes.js";
import { childOrBody } from "../conversation/children.js";
import { composer } from "../conversation/compose.js";
import { edit } from "../conversation/edit.js";
import { markMatches } from "../conversation/match.js";
import { readout } from "../conversation/readout.js";
import { forkAfter, toggleExcluded } from "../conversation/revise.js";
import { followTo, openFork, openRewind } from "../conversation/rewind.js";
import { drawRow, guessHeight, rowsOf } from "../conversation/rows.js";
import { Scroller } from "../conversation/scroller.js";
import { timeline } from "../conversation/timeline.js";
import { Unapplied } from "../conversation/unapplied.js";
import { kj } from "../kernel/api.js";
import { Follower, snapshot } from "../kernel/follower.js";
import { isLive, kernel, learn, watch } from "../kernel/state.js";
import { copy } from "../page/copy.js";
import { h, patch } from "../page/dom.js";
import { voice } from "../page/format.js";
import { bind, step } from "../page/keys.js";
import { notify } from "../page/notices.js";
import { eachFrame, oneAtATime } from "../page/pace.js";
import { amendAddress, thisPlace } from "../page/place.js";
import { linkTo } from "../page/route.js";
import { answerKeys } from "../parts/ask.js";
import { Cards } from "../parts/cards.js";
import { forkAt, forkContext, lamp, modelOf, statusOf } from "../parts/context.js";
import { isQuestion } from "../parts/question.js";

export async function mount(root, { id, options, signal }) {
  const labelled = [...kernel.contexts.values()].find(({ label, state }) => label === id && state !== "archived");
  const context = kernel.contexts.get(id) ?? labelled ?? (await kj("context", "info", "--", id));
  if (signal.aborted) return;
  learn([context]);
  // A link may name a context by its label, but the address keeps the id, which survives a renaming.
  amendAddress(
    linkTo(
      "context",
      context.id,
      Object.entries(options).filter(([name]) => name !== "write"),
    ),
  );
  await new Conversation(root, context, options, signal).whole;
}

class Conversation {
  #rows = [];
  #rowsFrom = null;
  #opened;
  // The version wanted, or null for now; and the snapshot that has arrived for it.
  #at = null;
  #past = null;
  #readAt = null;
  #onwhole;
  /** Resolves when all its blocks are there to be seen, or it is left. What can wait for that does. */
  whole = new Promise((resolve) => (this.#onwhole = resolve));

  constructor(root, context, { at, block, find, write, changes, file }, signal) {
    this.root = root;
    this.signal = signal;
    this.known = context;
    const place = thisPlace();
    this.#opened = place.opened ??= new Set();
    this.chosenId = Number(block) || null;
    // Where to go once that row has been read: back to where this page was left, or else to what its link names.
    this.sought = place.anchor ?? (this.chosenId && { id: this.chosenId, find });
    signal.addEventListener("abort", () => (place.anchor = this.scroller.anchor));
    signal.addEventListener("abort", this.#onwhole);
    this.redraw = eachFrame(() => this.#draw(), signal);
    this.cards = new Cards(this.redraw);
    this.unapplied = new Unapplied(context.id, this.redraw, signal);
    this.fetchPast = oneAtATime(() => this.#fetchPast(), 60, signal);
    this.follower = new Follower(context.id, {
      attends: true,
      onchange: this.redraw,
      onrewound: ({ fork, label }, prompt) => {
        notify(`${this.#context.label} was rewound, and goes on in ${label}.`, {
          hint: this.composer.hasText() && `What you had typed is still your draft in ${this.#context.label}.`,
        });
        followTo(fork, prompt?.content ?? "", signal);
      },
      signal,
    });
    this.scroller = new Scroller({
      draw: (row) => this.#drawRow(row),
      stamp: (row) => this.#stamp(row),
      guess: guessHeight,
      onmove: () => this.#moved(),
      signal,
    });
    // What follows an answer would otherwise scroll the next card under the finger.
    this.scroller.node.addEventListener(
      "click",
      ({ target }) => target.closest(".ask button") && this.scroller.pause(),
    );
    this.timeline = timeline((version) => this.#wind(version));
    this.composer = composer(context.id, {
      onsend: () => this.#toEnd(),
      interrupt: () => this.#interrupt(),
      scene: () => ({ context: this.#context, blocks: this.follower.blocks, changes: this.changes, signal }),
      signal,
    });
    this.changes = new Changes(context.id, { onremark: this.composer.append, ontoggle: this.redraw, signal });
    this.readout = readout(context.id, this.whole, signal);
    [this.head, this.speaker, this.banner] = [h("header.title"), h(".speaker", { "aria-hidden": true }), h(".banner")];
    const latest = h("button.key.latest", { onclick: () => this.#toEnd() }, "Latest ↓");
    root.append(
      this.head,
      h(".stream", this.scroller.node, this.speaker, latest),
      h("footer", this.timeline.node, this.banner, this.composer.node),
      this.readout.node,
      this.changes.node,
    );
    (write ? this.composer : this.scroller.node).focus();
    if (Number(at) > 0) this.#wind(Number(at));
    if (changes) this.changes.open(Number(changes) || null, file);
    watch(this.redraw, signal);
    bind("Conversation", this.#keys(), signal);
  }

  get #context() {
    return (this.known = kernel.contexts.get(this.known.id) ?? this.known);
  }

  get #shown() {
    return this.#past ?? this.follower;
  }

  get #isWritable() {
    return this.#at === null && this.#context.state !== "archived";
  }

  get #ask() {
    return this.#past ? undefined : kernel.asks.find((ask) => ask.context_id === this.known.id);
  }

  #cardOf(row) {
    return this.#past ? undefined : this.cards.all.find(({ ask }) => ask.call_block_id === row.id);
  }

  #endingOf({ id, result }) {
    const { endings } = this.#shown;
    return endings.get(result?.id) ?? endings.get(id);
  }

  #unappliedOf(row) {
    return this.#past ? undefined : this.unapplied.wordsFor(row);
  }

  get #chosen() {
    return this.#rows.find((row) => row.id === this.chosenId);
  }

  #draw() {
    const { blocks } = this.#shown;
    if (blocks !== this.#rowsFrom) [this.#rows, this.#rowsFrom] = [rowsOf(blocks), blocks];
    this.cards.update(kernel.asks.filter((ask) => ask.context_id === this.known.id));
    this.unapplied.update(this.follower, this.#context.model);
    this.root.classList.toggle("asking", Boolean(this.#ask));
    this.root.ariaBusy = !this.follower.isWhole;
    patch(this.head, this.#title());
    patch(this.banner, this.#banner());
    this.timeline.show(this.#at, this.follower.version);
    this.composer.show(this.#context, this.#isWritable, this.follower);
    this.readout.show(this.#context, blocks, this.#setTask());
    this.root.classList.toggle("comparing", this.changes.isOpen);
    const stamp = [this.follower.blocks.length, this.follower.blocks.at(-1)?.status, this.#context.turn_state];
    this.changes.show(stamp.join(), this.#isWritable);
    this.scroller.show(this.#rows);
    if (this.sought) this.#seek(this.sought);
    if (!this.follower.isWhole) return;
    this.#markRead();
    // After this frame has been painted.
    setTimeout(this.#onwhole);
  }

  #seek({ id, offset, find }) {
    const row = this.#rows.find((row) => row.id === id || row.result?.id === id);
    if (!row) return;
    this.sought = null;
    if (offset !== undefined) return this.scroller.restore({ id, offset });
    if (find !== undefined) this.#opened.add(row.id);
    this.#choose(row);
    if (!find) return;
    const down = markMatches(this.root.querySelector(`[data-block="${row.id}"]`), find, this.signal);
    this.scroller.restore({ id: row.id, offset: this.scroller.node.clientHeight / 3 - down });
  }

  /** Waiting for a turn that has ended takes it off `kj ps`. A hidden page is not drawn, so it marks nothing. */
  #markRead() {
    const { id, turn_state, active_at } = this.#context;
    if (turn_state !== "completed" || this.#readAt === active_at || kernel.link !== "live") return;
    this.#readAt = active_at;
    kj("wait", id, "--timeout=0");
  }

  /** The name of whoever is speaking stays in view after its row has scrolled away. */
  #moved() {
    const author = this.scroller.node.scrollTop > 0 && this.scroller.firstVisible?.author;
    patch(this.speaker, author && voice(author));
    this.root.classList.toggle("adrift", !this.scroller.isPinned);
  }

  #title() {
    const context = this.#context;
    return [
      lamp(context),
      h("h1", h("bdi", context.label)),
      h("p.dim.grows", `${statusOf(context)} · ${context.type} · ${modelOf(context)}`),
      context.cwd &&
        h("button.key.small", { onclick: () => this.changes.toggle(), "aria-pressed": this.changes.isOpen }, "Changes"),
      context.cwd && h("a.key.small", { href: linkTo("artefacts", context.id), title: "What it made" }, "Made"),
      h("button.key.small", { onclick: () => this.#fork() }, "Fork"),
      h("button.key.small.details", { onclick: () => this.#toggleDetails() }, "Details"),
    ];
  }

  #toggleDetails() {
    this.root.classList.toggle("detailed", this.changes.isOpen || undefined);
    this.changes.close();
  }

  #banner() {
    const button = (label, onclick) => h("button.key", { onclick }, label);
    const { retry } = this.follower;
    if (this.#at !== null) {
      return [
        h("p.grows", `As it was at version ${this.#at}.`),
        button("Fork from here", () => this.#fork()),
        button("Back to now", () => this.#toEnd()),
      ];
    }
    if (!this.#isWritable)
      return [
        h("p.grows", "Archived, and so read-only."),
        button("Revive", () => kj("context", "promote", this.known.id)),
      ];
    if (retry) return h("p.grows", `${retry.error}; trying again in ${retry.retry_in} s`);
    const ask = kernel.asks.find(({ context_id }) => this.#isAbove(context_id));
    const href = ask && linkTo("context", ask.context_id, { block: ask.call_block_id });
    if (!ask) return this.unapplied.banner();
    const wants = isQuestion(ask) ? " has a question." : " waits for an approval.";
    return [h("p.grows", h("bdi", ask.context), wants), h("a.key", { href }, "Open")];
  }

  #isAbove(id) {
    const parent = kernel.contexts.get(id)?.parent_id;
    return Boolean(parent) && (parent === this.known.id || this.#isAbove(parent));
  }

  #stamp(row) {
    const card = this.#cardOf(row);
    const ask = card && [card.ask.reviewer, card.answer?.state, kernel.areAsksSteady];
    const states = [
      row.leads,
      row.id === this.chosenId,
      this.#opened.has(row.id),
      this.#isWritable,
      this.follower.isWhole,
      this.#endingOf(row)?.turn,
      this.#unappliedOf(row),
    ];
    return [row.block, row.result]
      .map((block) => block && [block.version, block.content.length])
      .concat(states, ask)
      .join();
  }

  #drawRow(row) {
    const ending = this.#endingOf(row);
    return drawRow(row, {
      body: childOrBody,
      ending: ending && changedLine(ending, this.changes),
      unapplied: this.#unappliedOf(row),
      card: this.#cardOf(row),
      isChosen: row.id === this.chosenId,
      isOpen: this.#opened.has(row.id),
      toggle: () => this.#toggle(row),
      choose: () => {
        this.chosenId = row.id;
        this.redraw();
      },
      setTask: this.#setTask(),
      actions: this.#actions(row),
    });
  }

  #actions({ id, block }) {
    const isSettled = this.#isWritable && ["done", "error"].includes(block.status);
    const isPrompt = block.role === "user" && block.kind === "text";
    const beginsTurn = isPrompt && Boolean(block.detail?.turn);
    // A row outlives the list it was drawn from, so its place is looked up when it is used.
    const current = () => this.#rows.find((row) => row.id === id);
    return [
      block.kind !== "tool_call" && block.content && ["c", "Copy", () => copy(current().block.content)],
      isSettled && ["e", "Edit", () => edit(this.#context, current().block)],
      isSettled && ["x", block.excluded ? "Include" : "Exclude", () => toggleExcluded(this.#context, block)],
      this.follower.isWhole && [
        "f",
        !beginsTurn && "Fork here",
        () => forkAfter(this.#context, current(), this.#shown.version),
      ],
      isSettled && isPrompt && ["R", "Rewind", () => openRewind(this.known.id, current().block, this.signal)],
      beginsTurn && ["F", "Fork from here", () => openFork(this.known.id, current().block, this.signal)],
    ].filter(Boolean);
  }

  #setTask() {
    return this.#isWritable ? (block, status) => kj("task", "set", this.known.id, block.id, status) : null;
  }

  #toggle(row) {
    if (!this.#opened.delete(row.id)) this.#opened.add(row.id);
    this.scroller.hold();
    this.redraw();
  }

  #choose(row) {
    [this.chosenId, this.sought] = [row?.id, null];
    this.scroller.show(this.#rows);
    this.scroller.reveal(this.chosenId);
  }

  #move(by) {
    this.#choose(this.#chosen ? step(this.#rows, this.#chosen, by) : this.scroller.lastVisible);
  }

  #wind(version) {
    this.#at = version;
    if (version === null) this.#past = null;
    else this.fetchPast();
    this.redraw();
    if (this.root.isConnected) amendAddress(linkTo("context", this.known.id, version ? { at: version } : {}));
  }

  async #fetchPast() {
    if (this.#at === null || this.#at === this.#past?.version) return;
    try {
      const past = await snapshot(this.known.id, { at: this.#at });
      if (this.#at !== null) this.#past = past;
    } catch (error) {
      this.#wind(this.#past?.version ?? null);
      throw error;
    }
    this.redraw();
  }

  /** To the next version, either way, at which one of today's blocks took its present form. */
  #windByBlock(by) {
    const from = this.#at ?? this.follower.blocks.reduce((newest, block) => Math.max(newest, block.version), 0);
    const beyond = this.follower.blocks.map((block) => block.version).filter((version) => (version - from) * by > 0);
    const nearest = beyond.sort((a, b) => (a - b) * by)[0];
    if (nearest || by > 0) this.#wind(nearest ?? null);
  }

  #toEnd() {
    this.chosenId = null;
    this.#wind(null);
    this.scroller.pin();
  }

  #fork() {
    if (this.#at === null) forkContext(this.#context);
    else forkAt(this.#context, this.#at);
  }

  #interrupt() {
    return isLive(this.#context) && kj("interrupt", this.known.id);
  }

  /** Keys answer an ask only while its card is on the screen. */
  #visibleAsk() {
    const [card, screen] = [this.root.querySelector(".body > .ask.chosen"), this.scroller.node].map((node) =>
      node?.getBoundingClientRect(),
    );
    return card && card.top < screen.bottom && card.bottom > screen.top ? this.#ask : undefined;
  }

  #keys() {
    const onChosen = (pressed) => this.#chosen && this.#actions(this.#chosen).find(([key]) => key === pressed)?.[2]();
    return [
      [["Enter", "i"], "Write", () => this.composer.focus()],
      [["j"], "Next block", () => this.#move(1)],
      [["k"], "Previous block", () => this.#move(-1)],
      [["g g"], "First block", () => this.#choose(this.#rows[0])],
      [["G"], "The end, and now", () => this.#toEnd()],
      [["o"], "Unfold the block", () => this.#chosen && this.#toggle(this.#chosen)],
      [["c"], "Copy its source", onChosen],
      [["e"], "Edit it", onChosen],
      [["x"], "Exclude or include it", onChosen],
      [["f"], "Fork from it, or from the end", (key) => (this.#chosen ? onChosen(key) : this.#fork())],
      [["R"], "Rewind to before the prompt", onChosen],
      [["F"], "Fork from before the prompt", onChosen],
      [["D"], "Show or hide the changes", () => this.changes.toggle()],
      [["["], "Wind back", () => this.#windByBlock(-1)],
      [["]"], "Wind forward", () => this.#windByBlock(1)],
      [["Ctrl+."], "Interrupt the turn", () => this.#interrupt()],
      ...answerKeys(() => this.#visibleAsk()),
    ];
  }
}

create or replace function kj.compact(
  context text, label text, prompt text default null, model text default null, budget integer default null,
  focus text default null
)
returns uuid
language plpgsql security definer set search_path = ''
as $$
declare
  source bigint := kernel.lock_context(context, even_archived => true);
begin
  -- Whatever can be known to fail is refused before a model is paid for.
  perform kernel.require_idle(source), kernel.find_model(model), kernel.require_name('label', label);
  perform kernel.require_prompt(prompt) where prompt is not null;
  perform kernel.confine(c) from kernel.context c where c.id = source;
  perform kernel.refuse_label(c.label) from kernel.context c where c.label = compact.label and c.state <> 'archived';
  return kernel.request_summary(
    source, 0, budget,
    'Write a continuation: all that someone needs to carry on this work without the transcript. Give the goal, what '
    'was decided and why, what was done, and what is left.'
      || coalesce(e'\n\nThe person who asked for it adds: ' || nullif(btrim(focus), ''), ''),
    arguments => jsonb_build_object(
      'label', label, 'prompt', prompt, 'model', model, 'sandbox', (kernel.acting_context()).sandbox
    )
  );
end $$;

comment on function kj.compact is
  'Start a fork that keeps the instructions, unfinished tasks, a model-written continuation and the newest whole turn. '
  'Returns an id in kj.summaries, which names the child when it is done. It fails if the source changes meanwhile. '
  '`focus` tells the model what the continuation should dwell on.';

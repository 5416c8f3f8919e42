create or replace function kernel.send_drift(
  kind text, source bigint, target bigint, content text, focus text, stage boolean, budget integer,
  after bigint default 0
)
returns kj.drifts
language plpgsql
as $$
declare
  sent bigint;
begin
  if source = target then
    raise 'drift goes to another context' using errcode = 'KJ801', hint = 'use `kj say` to write to this one';
  elsif kernel.require_content(coalesce(content, 'a summary')) !~ '\S' then
    raise 'there is nothing to send' using errcode = 'KJ802', hint = 'give some text, or ask for a summary';
  end if;
  perform kernel.lock_contexts(array[target]);
  insert into kernel.drift (kind, source_id, source_version, target_id, author_id, state, content, created_at)
  values (
    kind, source, kernel.require_version(source, null), target, kernel.actor(),
    case when content is null then 'summarising' else 'staged' end, content, kernel.now()
  )
  returning id into sent;

  if content is null then
    perform kernel.request_summary(
      source, after, budget,
      concat_ws(
        ' ', 'Summarise what was found and decided, for someone working in another context.', 'Focus on: ' || focus
      ),
      sent, jsonb_build_object('stage', coalesce(stage, false))
    );
  elsif stage is not true then
    perform kernel.deliver(sent);
  end if;
  return (select v from kj.drifts v where v.id = sent);
end $$;

comment on function kernel.send_drift is
  'Record an edge, and deliver or stage its text. With no text, a summary is requested.';

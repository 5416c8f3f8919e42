create or replace function kj_worker.finish_summary(target bigint, token bigint)
returns void
language plpgsql security definer set search_path = ''
-- It locks older contexts while holding the scribe, so it gives way instead of waiting into a deadlock.
set lock_timeout = '100ms'
as $$
declare
  job kernel.job := kernel.lock_lease(target, token);
  asked kernel.summary := (select s from kernel.summary s where s.scribe_id = target);
  turn kernel.turn := (select t from kernel.turn t where t.context_id = target order by t.id limit 1);
  written text := kj.reply(turn.id);
  child bigint;
begin
  perform set_config('kj.quiet', '', true), set_config('kj.actor', asked.requester_id::text, true);
  if turn.state <> 'completed' or coalesce(written, '') !~ '\S' then
    perform kernel.fail_summary(
      target, 'no summary was written: ' || coalesce(turn.error, 'the reply was empty or cancelled'),
      coalesce(turn.hint, 'try again')
    );
    return;
  elsif asked.arguments ? 'rotate' then
    child := kernel.finish_rotation(asked, written);
  elsif asked.arguments ? 'in_place' then
    -- The turn that waits for it uses it, under its own lock.
    null;
  elsif asked.drift_id is null then
    child := kernel.finish_compaction(asked, written);
  else
    perform kernel.lock_contexts(array[d.target_id]) from kernel.drift d where d.id = asked.drift_id;
    update kernel.drift set state = 'staged', content = written, source_blocks = asked.source_blocks
    where id = asked.drift_id and state = 'summarising';
    if found and not (asked.arguments ->> 'stage')::boolean then
      perform kernel.deliver(asked.drift_id);
    end if;
  end if;
  update kernel.summary set state = 'done', child_id = child where scribe_id = target;
  perform kernel.archive(target);
end $$;

comment on function kj_worker.finish_summary is
  'Use what a scribe wrote, for a drift, a compacted fork or a rotation, and archive the scribe.';

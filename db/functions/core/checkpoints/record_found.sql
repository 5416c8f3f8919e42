create or replace function kj.record_found(key uuid, folder text, changes jsonb, circumstances jsonb default '{}')
returns void
language plpgsql security definer set search_path = '' set jit = off set plan_cache_mode = force_generic_plan
as $$
declare
  first_at timestamptz := (
    select max(k.closed_at) from kernel.checkpoint k where k.cause = 'first' and k.folders[1] = folder
  );
  is_first boolean := circumstances ? 'is_first' or first_at is null;
  taken kernel.checkpoint;
  is_unsure boolean := false;
  news jsonb;
begin
  perform kernel.actor();
  select jsonb_agg(jsonb_build_object('path', c.path, 'before', known.before, 'after', c.after)) into news
  from jsonb_to_recordset(changes) c (path text, before kernel.file_state, after kernel.file_state)
  -- A file tool or a restore records its own change, which the next look at the folder then finds again.
  left join lateral (
    select * from kernel.last_change(c.path) l
    where l.closed_at > coalesce(first_at, '-infinity') and (c.before).skipped is null
      -- It may not be the last, if a later one went with its context.
      and not exists (
        select from kernel.checkpoint gap
        where gap.is_expired and gap.id > l.checkpoint_id and not gap.is_imported
          and kernel.folders_overlap(gap.folders, array[record_found.folder])
      )
  ) last on true
  cross join lateral (select case when last.id is null then c.before else last.after end) known (before)
  where known.before is distinct from c.after or (c.after).skipped is not null;
  if news is null and not is_first then
    return;
  end if;

  taken.key := key;
  taken.folders := array[kernel.require_absolute(folder)];
  taken.before_turn_id := circumstances ->> 'before_turn';
  taken.closed_at := kernel.now();
  taken.cause := case when is_first then 'first' else 'found' end;
  if circumstances ? 'missed_in_turn' then
    select 'call', t.context_id, t.id, t.prompt_id, true
    into taken.cause, taken.context_id, taken.turn_id, taken.prompt_id, is_unsure
    from kernel.turn t where t.id = (circumstances ->> 'missed_in_turn')::bigint;
  elsif taken.cause = 'found' and exists (select from kernel.running_jobs(taken.folders)) then
    -- While its context is idle, a person is as likely to be the author as a job is.
    select 'job', j.context_id, j.turn_id, j.ask_id, j.prompt_id,
      circumstances ? 'was_idle' or min(j.context_id) over () <> max(j.context_id) over () or not exists (
        select from kernel.turn t where t.context_id = j.context_id and t.ended_at is null and t.state = 'running'
      )
    into taken.cause, taken.context_id, taken.turn_id, taken.ask_id, taken.prompt_id, is_unsure
    from kernel.running_jobs(taken.folders) j order by j.started_at desc limit 1;
  end if;
  taken := kernel.add_checkpoint(taken);
  perform kernel.add_changes(taken, jsonb_agg(change || jsonb_build_object('is_unsure', is_unsure)))
  from jsonb_array_elements(news) change where taken.id is not null;
end $$;

comment on function kj.record_found is
  'Record changes that were found in a folder between calls. They are nobody''s, unless a background job was running '
  'there. `key` makes it safe to repeat.';

create or replace function kernel.begin_compacting(
  turn kernel.turn, entries kernel.entry[], room bigint, must_help boolean
)
returns boolean
language plpgsql
as $$
declare
  answered bigint := coalesce((
    select c.version from kernel.model_call c where c.turn_id = turn.id and c.state = 'done' order by c.id desc limit 1
  ), turn.start_version);
  plan record;
begin
  if exists (select from kernel.summary s where s.scribe_id = turn.context_id) then
    return false;
  end if;

  with sorted as (
    select (m.block).id, (m.entry).ordinal, m.revision, m.text_bytes + m.other_bytes as bytes, case
      when (m.revision).detail ? 'covers' then 'summary'
      when (m.revision).detail ? 'fact' or (m.revision).detail ->> 'task' in ('open', 'in_progress') then 'standing'
      -- What people asked in this turn, and the round whose results the model has yet to see.
      when (m.revision).born_version > answered or (m.revision).born_version > turn.start_version
        and (m.block).role = 'user' and (m.block).kind in ('text', 'media') then 'kept'
      else 'past'
    end as part
    from kernel.measure_entries(entries) m
  )
  select array_agg(id order by ordinal) filter (where part = 'past') as past,
    sum(bytes) filter (where part = 'past') as past_bytes,
    coalesce(array_agg(id) filter (where part = 'kept'), '{}') as keeps,
    min(kernel.shorten(kernel.content(revision), 1500, id))
      filter (where part = 'kept' and (revision).detail ? 'turn') as prompt,
    string_agg(kernel.content(revision), e'\n\n' order by ordinal) filter (where part = 'summary') as earlier
  into plan from sorted;
  if plan.past is null or must_help and plan.past_bytes < room / 10 then
    return false;
  end if;

  perform kernel.summarise_piece(turn, jsonb_build_object(
    'in_place', true, 'blocks', plan.past, 'unread', plan.past, 'keeps', plan.keeps, 'prompt', plan.prompt,
    'earlier', plan.earlier, 'piece', 1, 'room', room,
    'covers', (select kernel.append_key(h.appends) from kernel.head h where h.context_id = turn.context_id)
  ));
  return true;
end $$;

comment on function kernel.begin_compacting is
  'Park a turn while a scribe summarises the past among some entries. False if there is no past, or if it must help '
  'and is too small a part of the room to do so.';

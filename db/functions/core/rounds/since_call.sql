create or replace function kernel.since_call(turn kernel.turn)
returns table (revision kernel.revision, block kernel.block, in_round boolean)
language plpgsql stable set plan_cache_mode = force_generic_plan set enable_seqscan = off set jit = off
as $$
begin
  if turn.model_call_id is null then
    return query
    select r, b, (b).id = handed.block_id or ((b).kind = 'tool_result' and (b).parent_id = handed.block_id)
    from kernel.handed_call handed, kernel.revisions(turn.context_id, after => turn.start_version) r,
      lateral (select b from kernel.block b where b.id = r.block_id offset 0) owner (b)
    where handed.turn_id = turn.id
    order by r.position;
    return;
  end if;
  -- A call comes after any fork, so no ancestor need be read.
  return query
  select r, b, (b).model_call_id is not distinct from turn.model_call_id
  from (
    select distinct on (r.block_id + 0) r from kernel.revision r
    where r.context_id = turn.context_id
      and r.version > (select c.version from kernel.model_call c where c.id = turn.model_call_id)
    order by r.block_id + 0, r.version desc
  ) newest (r), lateral (select b from kernel.block b where b.id = (r).block_id offset 0) owner (b)
  where (r).change <> 'removed'
  order by (r).position;
end $$;

comment on function kernel.since_call is
  'The blocks that changed since a turn''s latest model call began, or since it was handed a tool call, and whether '
  'each is of its round.';

create or replace function kernel.sendable(
  target bigint, at_version bigint default null, among kernel.revision[] default null
)
returns table (revision kernel.revision, block kernel.block, passage bigint, is_prompt boolean)
language plpgsql stable
as $$
begin
  return query
  with included as materialized (
    select r, b, r.position, coalesce(r.detail ? 'turn', false) as prompts, (b).role in ('model', 'tool') as replies
    from unnest(coalesce(among, array(select kernel.revisions(target, at_version)))) r,
      lateral (select b from kernel.block b where b.id = r.block_id offset 0) owner (b)
    where kernel.is_sent(b, r)
  ), continuation as (
    select (r).detail from included where (r).detail ? 'covers' order by position desc limit 1
  ), sent as (
    -- A result goes only with its call, and a compaction's summary stands in for what it covers.
    select * from included i
    where ((b).kind <> 'tool_result' or (b).parent_id in (select (call.b).id from included call)) and not exists (
      select from continuation c
      where i.position <= (c.detail ->> 'covers') and not c.detail -> 'keeps' @> to_jsonb((i.b).id)
        and (i.r).detail ->> 'fact' is null and coalesce((i.r).detail ->> 'task', '') not in ('open', 'in_progress')
    )
  ), counted as (
    select *, count(*) filter (where prompts) over (order by position) as turn from sent
  ), marked as (
    select *, prompts or position > coalesce(
      max(position) filter (where replies) over (partition by turn), ''
    ) as starts
    from counted
  )
  select r, b, count(*) filter (where starts) over (order by position), prompts from marked order by position;
end $$;

comment on function kernel.sendable is
  'The blocks that a model may be sent, in order, numbered by passage: a turn from its prompt to its last reply, or '
  'one block between turns. Windows and summaries cut only between passages. `among` stands in for the whole context.';

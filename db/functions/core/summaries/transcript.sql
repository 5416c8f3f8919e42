create or replace function kernel.transcript(
  source bigint, at_version bigint, after bigint, budget integer, out text text, out blocks bigint[],
  out left_out integer
)
language plpgsql stable
as $$
declare
  -- A turn under way is not whole, and counts only when its own model is reporting on it.
  live bigint := (
    select start_version from kernel.turn
    where context_id = source and ended_at is null and source is distinct from (kernel.acting_context()).id
  );
begin
  with told as (
    select s.passage, (s.revision).position, (s.block).id,
      format('[block %s, %s, %s]', (s.block).id, (select name from kernel.character where id = (s.block).author_id),
        concat_ws(' ', (s.block).kind, (s.revision).detail ->> 'task', (s.revision).detail ->> 'tool')) as heading,
      kernel.content(s.revision) as content
    from kernel.sendable(source, at_version) s
    where (s.block).kind <> 'thinking' and (s.revision).detail ->> 'fact' is null
      and (s.revision).born_version > after and (s.revision).born_version <= coalesce(live, at_version)
  ), weighed as (
    select *, least(length(content), budget / 10) + length(heading) + 10 as weight from told
  ), shared as (
    -- What each block of a turn could have, were all lighter ones kept whole and the rest cut alike.
    select *, (budget - (sum(weight) over lightest - weight)) / (
      count(*) over (partition by passage) - row_number() over lightest + 1
    ) as share
    from weighed window lightest as (partition by passage order by weight, id)
  ), sized as (
    select *, least(
      budget / 10, greatest(max(share) over (partition by passage) - length(heading) - 10, 0)
    )::integer as room from shared
  ), clipped as (
    select passage, position, id, heading || e'\n' || case when length(content) <= room then content
      else left(content, room / 2) || e'\n[...]\n' || right(content, room / 2) end as entry
    from sized
  ), chosen as (
    select *, sum(length(entry) + 2) over (order by passage desc) <= budget or passage = max(passage) over () as fits
    from clipped
  )
  select string_agg(entry, e'\n\n' order by position) filter (where fits),
    array_agg(id order by position) filter (where fits),
    count(*) filter (where not fits)
  into text, blocks, left_out
  from chosen;
end $$;

comment on function kernel.transcript is
  'What a summary is written from: the newest whole turns after a version that fit a budget of characters, with block '
  'ids and without excluded blocks or thinking.';

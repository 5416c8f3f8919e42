create or replace function kernel.select_blocks(target bigint, at_version bigint, include text[], exclude text[])
returns bigint[]
language plpgsql stable set jit = off
as $$
declare
  total bigint := (select count(*) from kernel.revisions(target, at_version));
  kept bigint[];
  lost bigint[];
begin
  with wanted as materialized (select * from kernel.read_selectors(target, at_version, total, include)),
  unwanted as materialized (select * from kernel.read_selectors(target, at_version, total, exclude)),
  listed as (
    select b.id, b.kind, row_number() over (order by r.position) - 1 as place,
      case b.kind when 'tool_result' then b.parent_id else b.id end as pair
    from kernel.revisions(target, at_version) r,
      lateral (select * from kernel.block b where b.id = r.block_id offset 0) b
  ), judged as (
    select l.*,
      exists (select from wanted s where s.block_id = l.id or s.places @> l.place) as named,
      exists (select from wanted s where s.kind = l.kind) as of_wanted_kind,
      exists (select from unwanted s where s.kind = l.kind) as of_unwanted_kind,
      exists (
        select from unwanted s where s.block_id = l.id or (s.places @> l.place and l.kind <> 'instruction')
      ) as cut
    from listed l
  ), paired as (
    -- A call and its result are included together, and a result means nothing once its call is gone.
    select *, bool_or(named or of_wanted_kind) over (partition by pair) as included,
      cut or of_unwanted_kind or bool_or(
        (cut or of_unwanted_kind) and kind = 'tool_call'
      ) over (partition by pair) as dropped
    from judged
  )
  select
    coalesce(array_agg(id) filter (
      where not dropped and (included or kind = 'instruction' or (select count(*) from wanted) = 0)
    ), '{}'),
    array_agg(id order by place) filter (where (named and dropped) or (of_wanted_kind and of_unwanted_kind))
  into kept, lost
  from paired;

  if lost is not null then
    raise 'the fork would lose blocks that it was told to include: %',
      array_to_string(lost[:10], ', ') || case when cardinality(lost) > 10 then ', ...' else '' end
      using errcode = 'KJ703', hint = 'narrow one of the two, or say it all with exclusions: --exclude 0:10,thinking';
  end if;
  return kept;
end $$;

comment on function kernel.select_blocks is
  'The blocks that a filtered fork keeps. Instructions stay unless they are excluded by id or kind.';

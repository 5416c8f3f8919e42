create or replace function kernel.rekey(target bigint, newcomer text, editor integer)
returns text
language plpgsql
as $$
declare
  -- Append keys have at most ten digits, so only keys squeezed between two of them share this stem.
  stem text := left(newcomer, 10);
  move record;
  key text;
begin
  for move in
    with crowd as (
      select r.block_id, r.position from kernel.revisions(target) r
      where length(r.position) > 10 and starts_with(r.position, stem)
      union all
      select null, newcomer
    ), spread as (
      select *, row_number() over (order by position) as rank, length((count(*) over ())::text) as width from crowd
    )
    select * from spread, rtrim(stem || lpad(rank::text, width, '0'), '0') fresh
    -- Falling keys lowest first, then rising keys highest first: the order is right at every version.
    order by fresh > position, case when fresh > position then -rank else rank end
  loop
    if move.block_id is null then
      key := move.fresh;
    elsif move.fresh <> move.position then
      perform kernel.revise_block(target, move.block_id, editor, new_position => move.fresh);
    end if;
  end loop;
  return key;
end $$;

comment on function kernel.rekey is
  'Spread out the keys crowded around one that is too long, and return its short replacement.';

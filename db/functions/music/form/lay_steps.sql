create or replace function kernel.lay_steps(t kernel.track, at bigint, first integer)
returns void
language plpgsql
as $$
declare
  next record;
begin
  for next in
    select s as section, s.bars, o.position, o.times, o.position = max(o.position) over () as is_last
    from kernel.step o join kernel.section s on (s.track_id, s.name) = (o.track_id, o.section)
    where o.track_id = t.id and o.position >= first order by o.position
  loop
    perform kernel.add_stretch(t, at, next.section, next.position, next.is_last);
    exit when next.times is null;
    at := at + next.times * ((next.bars + t.bars - 1) / t.bars);
  end loop;
end $$;

comment on function kernel.lay_steps is
  'Plan a locked track''s order from one of its steps, at a phrase, as far as its ending or the first that is held.';

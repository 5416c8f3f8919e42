create or replace function kernel.require_ahead(t kernel.track, beat double precision)
returns double precision
language plpgsql stable
as $$
declare
  soonest double precision := kernel.beat_of(t.id, t.seen_at + interval '50 milliseconds');
begin
  if kernel.require_between('a beat', beat, 0, 1e9) < soonest then
    raise 'beat % of % has passed: the playhead is at %', beat, to_json(t.name), round(soonest::numeric, 2)
      using errcode = 'KJM07', hint = 'give a later beat, or none';
  end if;
  return beat;
end $$;

comment on function kernel.require_ahead is 'Return a beat that a locked track has yet to reach.';

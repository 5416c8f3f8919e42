create or replace function kj.next_bar(track text)
returns double precision
language sql stable security definer set search_path = ''
as $$
  select ceil(kernel.beat_of(t.id, greatest(kernel.now(), t.seen_at) + interval '500 milliseconds') / t.bar_beats)
    * t.bar_beats
  from kernel.find_track(track) t
$$;

comment on function kj.next_bar is 'The beat of a track''s first bar line that nodes have time to get ready for.';

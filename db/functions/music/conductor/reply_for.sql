create or replace function kernel.reply_for(t kernel.track, chair kernel.chair, due bigint)
returns setof kernel.booking
language sql stable
as $$
  select b.* from kernel.phrase(t, due) p, lateral (
    select * from kernel.booking b where b.chair_id = chair.id and b.notes is not null and b.phrase <= due
    order by b.phrase desc limit 32
  ) b
  where (b.phrase = due or chair.fallback = 'repeat') and b.bars = p.bars
    and ((p.stretch).section is null or chair.channel = 9 or b.key = (p.stretch).key)
  order by b.phrase = due desc, b.chords is not distinct from p.chords desc, b.phrase desc
  limit 1
$$;

comment on function kernel.reply_for is
  'A player''s reply for a phrase, or the one to repeat in its place: the latest over the same chords, or else the '
  'latest. It must be of the right length and, in a song, in the right key.';

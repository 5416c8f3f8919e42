create or replace function kernel.free_channel(track bigint)
returns integer
language sql stable
as $$
  select n from generate_series(0, 15) n left join kernel.chair c on c.channel = n and c.detached_at is null
  where n <> 9
  group by n order by count(c.id) filter (where c.track_id = track), count(c.id), n = 0, n limit 1
$$;

comment on function kernel.free_channel is
  'The least used MIDI channel but the drums'', since tracks may share a synth. Channel 0, where keyboards play, goes '
  'last.';

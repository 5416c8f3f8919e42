create or replace function kernel.free_channel(track bigint)
returns integer
language sql stable
as $$
  select n from generate_series(0, 15) n left join kernel.channel_holders c on c.channel = n
  where n <> 9
  group by n order by count(*) filter (where c.track_id = track), count(c.channel), n = 0, n limit 1
$$;

comment on function kernel.free_channel is
  'The least used MIDI channel but the drums'', since tracks may share a synth. Channel 0, where keyboards play, goes '
  'last.';

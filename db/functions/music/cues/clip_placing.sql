create or replace function kernel.clip_placing(start double precision, length double precision, gain double precision)
returns jsonb
language sql immutable
as $$
  select jsonb_build_object(
    'offset', kernel.require_between('a clip''s offset, in seconds,', coalesce(start, 0), 0, 86400),
    'length', case when length is not null
      then kernel.require_between('a clip''s length, in seconds,', length, 0.001, 86400) end,
    'gain', kernel.require_between('a clip''s gain', coalesce(gain, 1), 0, 16)
  )
$$;

comment on function kernel.clip_placing is 'The payload of an audio cue: which part of the sample plays, and how loud.';

create or replace function kernel.swung(beat double precision, swing double precision, straight double precision[])
returns numeric
language sql immutable
as $$
  -- The middle of a beat moves the most and its two ends not at all, so notes keep their order and never overlap.
  select round((beat + case when floor(beat) = any (straight) then 0
    else (swing - 0.5) * (1 - abs(2 * (beat - floor(beat)) - 1)) end)::numeric, 6)
$$;

comment on function kernel.swung is 'Where a written time sounds with this swing. The `straight` beats stay as written.';

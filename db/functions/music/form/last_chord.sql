create or replace function kernel.last_chord(t kernel.track, key text)
returns kernel.section
language sql immutable
as $$
  select t.id, 'ending', 1, key,
    array[substring(key from '^[A-G][#b]?') || case when key ~ '^[A-G][#b]? ?m$' or key ~* 'min|dor|phr|aeo|loc' then 'm' else '' end],
    null::text[], null::text, '{}'::jsonb, null::double precision
$$;

comment on function kernel.last_chord is 'The ending for music that has none written: one bar of the key''s own chord.';

create or replace function kernel.triplet_beats(notes jsonb)
returns double precision[]
language sql immutable
as $$
  select array(
    select distinct floor(onset) from jsonb_to_recordset(notes) as (onset float8)
    where abs(abs(onset - floor(onset) - 0.5) - 1 / 6.0) < 0.001
  )
$$;

comment on function kernel.triplet_beats is 'The beats in which a note begins on a triplet.';

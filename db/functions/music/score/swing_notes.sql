create or replace function kj.swing_notes(notes jsonb, swing double precision)
returns jsonb
language plpgsql immutable security definer set search_path = ''
as $$
declare
  triplets double precision[];
begin
  if coalesce(swing, 0.5) = 0.5 then
    return notes;
  end if;
  triplets := kernel.triplet_beats(notes);
  return (
    select coalesce(jsonb_agg(
      note || jsonb_build_object('onset', onset, 'length', greatest(ending - onset, 0.000001)) order by n
    ), '[]')
    from jsonb_array_elements(notes) with ordinality each (note, n), lateral (
      select kernel.swung((note ->> 'onset')::float8, swing, triplets),
        kernel.swung((note ->> 'onset')::float8 + (note ->> 'length')::float8, swing, triplets)
    ) moved (onset, ending)
  );
end $$;

comment on function kj.swing_notes is
  'Notes as they sound when the first eighth of each beat takes this share of it. A beat with triplets stays as written.';

create or replace function kj.swing_controls(controls jsonb, notes jsonb, swing double precision)
returns jsonb
language plpgsql immutable security definer set search_path = ''
as $$
declare
  triplets double precision[];
begin
  if coalesce(swing, 0.5) = 0.5 or controls = '[]' then
    return controls;
  end if;
  triplets := kernel.triplet_beats(notes);
  return (
    select jsonb_agg(
      control || jsonb_build_object('onset', kernel.swung((control ->> 'onset')::float8, swing, triplets)) order by n
    )
    from jsonb_array_elements(controls) with ordinality each (control, n)
  );
end $$;

comment on function kj.swing_controls is 'Controls, moved just as kj.swing_notes moves the written notes that they go with.';

create or replace function kernel.store_chart(t kernel.track, chart jsonb)
returns void
language plpgsql
as $$
declare
  sections kernel.section[] := array(
    select kernel.read_section(t, given) from jsonb_array_elements(chart -> 'sections') given
  );
  steps jsonb := coalesce(
    nullif(chart -> 'order', 'null'), (select jsonb_agg(jsonb_build_object('section', s.name)) from unnest(sections) s)
  );
  ending kernel.section;
  step jsonb;
begin
  perform kernel.require_between('the sections in a chart', cardinality(sections), 1, 64);
  perform kernel.require_between('the steps in an order', jsonb_array_length(steps), 1, 256);
  perform kernel.require_chart(count(*) = 1, format('two sections are called %s', to_json(min(s.name))))
  from unnest(sections) s group by lower(s.name);
  for step in select jsonb_array_elements(steps) loop
    perform kernel.require_fields('a step', step, '{"section": "string", "times": "number", "hold": "boolean"}');
    perform kernel.require_chart(coalesce(step ->> 'times', '1') ~ '^[1-9][0-9]?$', 'a step is played 1 to 99 times');
    select * into ending from unnest(sections) s where s.name = step ->> 'section';
    perform kernel.require_chart(found, format('its order has %s, which is no section', step -> 'section'));
  end loop;

  if lower(ending.name) not in ('ending', 'outro', 'coda') or step @> '{"hold": true}' then
    if exists (select from unnest(sections) s where lower(s.name) = 'ending') then
      select * into ending from unnest(sections) s where lower(s.name) = 'ending';
    else
      ending := kernel.last_chord(t, ending.key);
      sections := sections || ending;
    end if;
    steps := steps || jsonb_build_object('section', ending.name);
  elsif (step ->> 'times')::integer > 1 then
    -- Only the last time through is the ending.
    steps := jsonb_set(steps, '{-1,times}', to_jsonb((step ->> 'times')::integer - 1)) || (step - 'times');
  end if;

  -- A section's takes go with it, unless they still fit.
  delete from kernel.step where track_id = t.id;
  delete from kernel.section old where old.track_id = t.id and not exists (
    select from unnest(sections) s where (s.name, s.bars, s.key, s.chords) = (old.name, old.bars, old.key, old.chords)
  );
  insert into kernel.section select * from unnest(sections)
  on conflict (track_id, name) do update
  set players = excluded.players, direction = excluded.direction, directions = excluded.directions, swing = excluded.swing;
  insert into kernel.step (track_id, position, section, times)
  select t.id, n, o ->> 'section', case when not o @> '{"hold": true}' then coalesce((o ->> 'times')::integer, 1) end
  from jsonb_array_elements(steps) with ordinality each (o, n);
  update kernel.stretch p set step = null where p.track_id = t.id and p.step is not null;
end $$;

comment on function kernel.store_chart is
  'Replace a locked track''s sections and their order, and see that the order finishes with an ending.';

create or replace function kernel.takes_for(t kernel.track, n bigint)
returns table (player text, cell kernel.cell, first_bar bigint)
language sql stable
as $$
  select k.player::text, c, p.first_bar + coalesce(k.section_bar - p.section_bar, 0)
  from kernel.take k join kernel.cell c on c.id = k.cell_id
  left join kernel.section s on (s.track_id, s.name) = (k.track_id, k.section), kernel.phrase(t, n) p
  where k.track_id = t.id and case when k.section is null
    then (p.stretch).section is null and n > c.phrase and (n - c.phrase) % k.every = 0
    -- A stretch from an earlier chart may have only its name in common with the section.
    else (s.name, s.key, s.chords) = ((p.stretch).section, (p.stretch).key, (p.stretch).chords)
      and k.section_bar - p.section_bar between 0 and p.bars - 1 end
$$;

comment on function kernel.takes_for is 'The locked cells that come round in a phrase, and the bar at which each does.';

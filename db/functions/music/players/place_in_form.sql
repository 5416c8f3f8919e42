create or replace function kernel.place_in_form(
  t kernel.track, chair kernel.chair, n bigint, out place text, out coming text, out alongside text
)
language plpgsql stable
as $$
declare
  p record := kernel.phrase(t, n);
  here kernel.stretch := p.stretch;
  next kernel.stretch := (
    select s from kernel.stretch s where s.track_id = t.id and s.first_phrase > n order by s.first_phrase limit 1
  );
  bars_left bigint := next.first_bar - p.first_bar - p.bars;
  times bigint := (next.first_bar - here.first_bar + here.bars - 1) / here.bars;
begin
  if next.section is not null then
    coming := concat_ws(
      ', ', next.section,
      case bars_left when 0 then 'right after this phrase' else format('%s bars after this phrase', bars_left) end,
      'in ' || nullif(next.key, here.key), 'starting on ' || split_part(next.chords[1], ' ', 1),
      case when not kernel.plays_in(chair, next) then 'where you sit out' end
    );
  end if;
  if here.section is null then
    return;
  end if;
  place := concat_ws(
    ', ', format('bars %s-%s of %s', p.section_bar + 1, p.section_bar + p.bars, here.bars),
    case when times is null then format('time %s, repeating until the leader calls the next', p.pass + 1)
      when times > 1 then format('time %s of %s', p.pass + 1, times) end
  );
  select coalesce(string_agg(c.name, ', ' order by c.id), 'nobody') into alongside from kernel.chair c
  where c.track_id = t.id and c.detached_at is null and c.id <> chair.id and kernel.plays_in(c, here);
end $$;

comment on function kernel.place_in_form is
  'For a player''s prompt, in words: where a phrase is in its section, what comes next, and who else is playing.';

create or replace function kernel.report_cuts(turn kernel.turn, entries kernel.entry[], cuts_instructions boolean)
returns void
language plpgsql
as $$
declare
  cut bigint[];
  images bigint;
  news text;
begin
  select array_agg((m.block).id order by (m.entry).ordinal) filter (where (m.entry).kept_bytes is not null),
    count(*) filter (where (m.entry).attachment = 'left_out')
  into cut, images from kernel.measure_entries(entries) m;
  news := concat_ws(
    '; ',
    case
      when images = 1 then 'one image is left out'
      when images > 1 then format('the oldest %s images are left out', images)
    end,
    case
      when cardinality(cut) = 1 then format('only the start and end of block %s are sent', cut[1])
      when cardinality(cut) > 1 then format('only the start and end of %s long blocks are sent', cardinality(cut))
    end,
    case when cuts_instructions then 'the longest instructions are cut' end
  );
  if news <> '' then
    perform kernel.tell_people(turn, format('To fit the model''s limits, %s. It is told where the rest is.', news));
  end if;
end $$;

comment on function kernel.report_cuts is 'Tell people what a request leaves out of some entries, if anything.';

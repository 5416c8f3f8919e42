create or replace function kernel.ableton_link_node(named text)
returns text
language plpgsql stable
as $$
declare
  up text[];
  able text[];
begin
  select array_agg(n.name order by n.name), array_agg(n.name order by n.name) filter (where n.has_ableton_link)
  into up, able
  from kernel.node n where n.alive_until > kernel.now() and n.name = coalesce(named, n.name);
  if up is not null and able is null then
    raise 'Ableton Link is not installed on %', array_to_string(up, ' or ') using errcode = 'KJN18', hint =
      'it is optional, and under the GPL. Where the node runs, add it to Kaijutsu''s environment with '
      '`pip install aalink`, and start the node again';
  elsif cardinality(able) > 1 then
    raise 'several nodes have Ableton Link: %', array_to_string(able, ', ')
      using errcode = 'KJN19', hint = 'choose one with --node';
  end if;
  return coalesce(able[1], named);
end $$;

comment on function kernel.ableton_link_node is
  'The node through which a track joins Ableton Link. While none is up, it is the one named, or any that comes.';

create or replace function kernel.match_pattern(pattern text, s kernel.sieve, most integer)
returns setof kernel.match
language plpgsql stable set plan_cache_mode = force_custom_plan
as $$
declare
  candidate record;
begin
  perform regexp_instr('', pattern, 1, 1, 0, 'n');
  for candidate in
    select p.block_id, p.body_id
    from (
      select * from kernel.sifted(s.blocks, s.kinds, s.author_id, s.since, s.until) p
      where p.start = 0 order by p.created_at desc, p.block_id desc offset 0
    ) p
    where (select regexp_like(y.content, pattern, 'n') from kernel.body y where y.id = p.body_id)
  loop
    if kernel.reader_of(candidate.block_id, candidate.body_id, s.readers, s.lineage) is not null then
      return next (candidate.block_id, candidate.body_id, null, null, 1)::kernel.match;
      most := most - 1;
      exit when most = 0;
    end if;
  end loop;
exception when invalid_regular_expression then
  raise '%', sqlerrm using errcode = 'KJF04',
    hint = 'write it as a Postgres regular expression, or use --exact to find the text as it is';
end $$;

comment on function kernel.match_pattern is
  'The texts that a regular expression matches, newest first. As in grep, "^", "$" and "." keep to a line.';

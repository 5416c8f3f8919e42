create or replace function kernel.allow_for_turn(live bigint, patterns jsonb)
returns void
language plpgsql
as $$
declare
  here kernel.context := (select c from kernel.context c join kernel.turn t on t.context_id = c.id where t.id = live);
begin
  perform kernel.require_person('allow commands ahead');
  perform kernel.require_self_or_default_reviewer((kernel.choose_reviewer(here)).reviewer_id, 'allow commands ahead');
  if jsonb_typeof(patterns) <> 'array' or jsonb_path_exists(
    patterns, 'strict $[*] ? (@.type() != "array" || @.size() == 0 || exists (@[*] ? (@.type() != "string")))', silent => true
  ) then
    raise 'what a run allows is a list of patterns, each a list of words'
      using errcode = 'KJ660', hint = 'write it like [["npm", "test"], ["make"]]';
  end if;
  update kernel.turn t set allows = coalesce(t.allows, '[]') || patterns where t.id = live;
end $$;

comment on function kernel.allow_for_turn is
  'Allow some patterns until a locked context''s live turn ends, or another prompt joins it. Only its reviewer may.';

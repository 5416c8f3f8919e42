create or replace function kernel.comparison_prompt(try kernel.try, one kernel.attempt, other kernel.attempt)
returns text
language sql stable
as $$
  select concat_ws(
    e'\n\n', format(e'<job>\n%s\n</job>', left(try.prompt, 4000)),
    'Both attempts passed this check: ' || left(try.check_command, 500),
    string_agg(format(
      e'<attempt name="%s">\nIts own summary:\n%s\n\nIts changes:\n%s\n</attempt>', name,
      coalesce(left(kj.reply(turn_id), 2000), 'None.'), coalesce(nullif(excerpt, ''), 'None.')
    ), e'\n\n' order by name),
    'Which should be kept? Give your reason in one or two sentences, then end with the line "Winner: A" or "Winner: B".'
  )
  from (values ('A', one.turn_id, one.excerpt), ('B', other.turn_id, other.excerpt)) pair (name, turn_id, excerpt)
$$;

comment on function kernel.comparison_prompt is 'What a judge is shown of two attempts. It is not told their models.';

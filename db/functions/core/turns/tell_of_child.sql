create or replace function kernel.tell_of_child(child_turn bigint, parent bigint)
returns text
language plpgsql stable
as $$
declare
  done kj.turns := (select t from kj.turns t where t.id = child_turn);
  here kernel.context := (select c from kernel.context c where c.id = parent);
  asked kernel.ask := (
    select a from kernel.asks_behind(array[child_turn]) b join kernel.ask a on a.id = b.ask_id
    where b.reviewer_id = here.performer_id order by b.created_at limit 1
  );
  has_copy boolean := (select c.cwd is distinct from here.cwd from kernel.context c where c.uid = done.context_id);
begin
  if asked.tool = 'ask' then
    return format(
      e'[%s has a question for you. Answer with `kj ledger answer %s TEXT`, and then `kj wait %1$s`.]\n%3$s',
      done.context, left(asked.id::text, 8), asked.source
    );
  elsif asked.id is not null then
    return format(
      e'[%s waits for your approval of this. Answer with `kj ledger allow %s` or `kj ledger deny %2$s --reason WHY`, '
      'and then `kj wait %1$s`.]\n%3$s', done.context, left(asked.id::text, 8),
      concat_ws(e'\n', asked.source, (
        select string_agg(format('%s: %s', s ->> 'effect', s ->> 'summary'), e'\n')
        from jsonb_array_elements(asked.statements) s where s ->> 'verdict' = 'ask'
      ))
    );
  elsif done.ended_at is null then
    return format('[%s is at work. You will be told when it ends, or can `kj wait %1$s`.]', done.context);
  end if;
  return concat_ws(e'\n', kj.reply(child_turn), '[' || concat_ws(
    ' ', done.context || case done.state when 'completed' then ' has finished.' when 'cancelled' then ' was stopped.'
      else ' failed: ' || done.error || '.' end,
    coalesce(done.changed, 'It changed no file.'),
    case when has_copy then format(
      'Its files are in its own copy of the folder: `kj worktree apply %s` brings its changes here, and '
      '`kj worktree remove %1$s --force` deletes the copy.', done.context
    ) end
  ) || ']');
end $$;

comment on function kernel.tell_of_child is
  'What a parent hears of a child''s turn: its answer and its files, an ask for the parent, or that it is at work.';

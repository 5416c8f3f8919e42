-- migrate:up

alter table kernel.booking
  -- What was mended in the reply before it was played, each with its bar.
  add column repairs text[] not null default '{}',
  -- The notes that sounded before the phrase. Their onsets count back from its start.
  add column pickup jsonb not null default '[]';

alter type kj.brief
  add attribute instrument text, add attribute lowest text, add attribute highest text, add attribute signature text,
  add attribute drum_bar text, add attribute repairs text;

-- Its replies are wanted at once: unless its cast says otherwise, they are short and get the least thinking.
alter table kernel.context_type add column is_hurried boolean not null default false;
update kernel.context_type set is_hurried = true where name = 'musician';

-- migrate:down
alter table kernel.context_type drop column is_hurried cascade;
alter type kj.brief
  drop attribute repairs, drop attribute drum_bar, drop attribute signature, drop attribute highest,
  drop attribute lowest, drop attribute instrument;
alter table kernel.booking drop column pickup cascade, drop column repairs cascade;

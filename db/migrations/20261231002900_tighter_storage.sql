-- migrate:up

-- A value that fits in a page stays in its row, compressed if it can be. That saves the rows and the index entries of
-- a TOAST table, and a look-up at each read. What is already stored stays where it is.
alter table kernel.body alter content set storage main;
alter table kernel.passage alter words set storage main;

-- A hash index holds four bytes of each digest, where a B-tree holds all 32.
alter table kernel.wording
  drop constraint a_text_is_embedded_once,
  add constraint a_text_is_embedded_once exclude using hash (digest with =);

-- Postgres clears a page's dead rows once its free space is below the reserve or a tenth, whichever is more. With a
-- reserve of a tenth or more, a new job would go to a new page just before that, and the queue would grow with every
-- turn until the next vacuum.
alter table kernel.job set (fillfactor = 95);

-- migrate:down
alter table kernel.job set (fillfactor = 50);
alter table kernel.wording
  drop constraint a_text_is_embedded_once,
  add constraint a_text_is_embedded_once unique (digest);
alter table kernel.passage alter words set storage extended;
alter table kernel.body alter content set storage extended;
